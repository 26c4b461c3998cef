//! What the person sees and is asked. Only the model's answer goes to standard output.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tool_core::scripts::{is_in_script, is_script};
use tool_core::{
    Approval, PendingCall, Registry, StreamEvent, ToolCall, ToolError, ToolResult, Usage, anyhow,
};

use super::key::Key;
use super::live::LiveText;
use crate::output::{note, print, printable};

/// The most characters of a line about a call that needs no answer.
const WIDTH: usize = 200;

pub struct Console {
    key: Key,
    allow_all: bool,
    /// Whether words are shown as they arrive. In a log, the answer would then stand twice.
    is_live: bool,
    live: Mutex<LiveText>,
    /// The calls of the turn that have had no line yet.
    unshown: Mutex<Vec<ToolCall>>,
    lacked_consent: AtomicBool,
}

impl Console {
    pub fn new(key: Key, allow_all: bool) -> Self {
        Self {
            key,
            allow_all,
            is_live: io::stderr().is_terminal(),
            live: Mutex::default(),
            unshown: Mutex::default(),
            lacked_consent: AtomicBool::new(false),
        }
    }

    /// Shows each call of `tools` as it starts and ends, and defers one that needs the person's consent.
    pub fn watch(self: &Arc<Self>, tools: &mut Registry) {
        let (before, after) = (Arc::clone(self), Arc::clone(self));
        tools.add_approval_hook(move |call| Arc::clone(&before).review(call));
        tools.add_result_hook(move |result, _| after.show_result(result));
    }

    /// Notes the calls that come next, so that one that never reaches the approval hook is shown too.
    pub fn expect(&self, calls: &[ToolCall]) {
        *lock(&self.unshown) = calls.to_vec();
    }

    pub fn begin_reply(&self) {
        *lock(&self.live) = LiveText::default();
    }

    pub fn show_event(&self, event: StreamEvent<'_>) {
        let (is_reasoning, more) = match event {
            StreamEvent::Text(more) if self.is_live => (false, more),
            StreamEvent::Reasoning(more) if self.is_live => (true, more),
            _ => return,
        };
        if lock(&self.live).is_reasoning != is_reasoning {
            self.end_line();
        }
        let mut live = lock(&self.live);
        (live.is_reasoning, live.has_text) = (is_reasoning, live.has_text || !is_reasoning);
        self.write_live(&live.push(more), is_reasoning);
    }

    pub fn end_line(&self) {
        let mut live = lock(&self.live);
        self.write_live(&live.flush(), live.is_reasoning);
    }

    fn write_live(&self, text: &str, is_dim: bool) {
        let (dim, normal) = if is_dim { ("\u{1b}[2m", "\u{1b}[0m") } else { ("", "") };
        if !text.is_empty() {
            let _nowhere_to_report = write!(io::stderr(), "{dim}{}{normal}", self.printable(text));
        }
    }

    /// Shows what the model said beside its calls, unless that was shown as it came.
    pub fn show_remark(&self, text: &str) {
        if !lock(&self.live).has_text {
            self.note(text);
        }
    }

    pub fn answer(&self, text: &str) -> anyhow::Result<()> {
        if text.trim().is_empty() {
            self.note("note: the model ended without an answer");
        }
        match io::stdout().is_terminal() {
            true if lock(&self.live).has_text => Ok(()),
            true => print(&self.printable(text)),
            false => print(text),
        }
    }

    pub fn show_usage(&self, usage: Usage) {
        self.end_line();
        let Usage { input_tokens, cached_input_tokens, output_tokens, .. } = usage;
        if usage != Usage::default() {
            note(format_args!(
                "tokens: {input_tokens} in ({cached_input_tokens} cached), {output_tokens} out"
            ));
        }
    }

    pub fn note(&self, text: &str) {
        if !text.trim().is_empty() {
            note(self.printable(text.trim_end()));
        }
    }

    /// `text` without the key, and with what would steer a terminal spelt out.
    pub fn printable(&self, text: &str) -> String {
        printable(&self.key.hide_in(text))
    }

    fn brief(&self, line: &str) {
        note(shorten(&self.printable(line), WIDTH));
    }

    fn show_call(&self, name: &str, arguments: &str) {
        self.brief(&format!("> {name} {}", arguments.replace(['\r', '\n'], " ")));
    }

    fn take_unshown(&self, id: &str, name: &str) -> Option<ToolCall> {
        let mut unshown = lock(&self.unshown);
        // Hooks see a call through `call_tool` under the real tool's name.
        let is_it = |call: &ToolCall| call.id() == id && [name, "call_tool"].contains(&call.name());
        let position = unshown.iter().position(is_it)?;
        Some(unshown.remove(position))
    }

    fn show_result(&self, result: &ToolResult) {
        let never_reviewed = [
            ToolError::INVALID_INPUT,
            ToolError::UNKNOWN_TOOL,
            ToolError::SKIPPED,
            ToolError::UNKNOWN_OUTCOME,
        ];
        if result.error().is_some_and(|error| never_reviewed.contains(&error.code()))
            && let Some(call) = self.take_unshown(result.id(), result.name())
        {
            self.show_call(call.name(), call.arguments());
        }
        let mut lines = result.text().lines();
        let (first, more) = (lines.next().unwrap_or_default(), lines.count());
        let more = if more == 0 { String::new() } else { format!(" (+{more} lines)") };
        self.brief(&format!("< {}: {first}{more}", result.name()));
    }

    async fn review(self: Arc<Self>, call: PendingCall) -> Approval {
        self.take_unshown(call.context().call_id(), call.name());
        // A script does nothing but make calls, and each of those is reviewed.
        if self.allow_all || call.hints().read_only() || is_script(call.tool()) {
            self.show_call(call.name(), &call.arguments().to_string());
            Approval::Allow
        } else if is_in_script(call.context()) {
            // Deferring the call would end its script.
            let call = ToolCall::from_value(call.name(), call.arguments());
            self.ask(&call).await.unwrap_or(Approval::Defer)
        } else {
            Approval::Defer
        }
    }

    /// Whether a call did not run because nobody could be asked.
    pub fn lacked_consent(&self) -> bool {
        self.lacked_consent.load(Ordering::Relaxed)
    }

    /// The person's verdict on a call, or `None` if there is no terminal to ask at.
    pub async fn ask(&self, call: &ToolCall) -> Option<Approval> {
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            self.show_call(call.name(), call.arguments());
            self.lacked_consent.store(true, Ordering::Relaxed);
            return None;
        }
        // Whoever is asked sees all of it.
        let arguments = serde_json::from_str::<Value>(call.arguments())
            .map_or_else(|_| call.arguments().into(), |json| format!("{json:#}"));
        self.note(&format!("> {} {arguments}", call.name()));
        Some(match tokio::task::spawn_blocking(ask).await {
            Ok(Ok(true)) => Approval::Allow,
            _ => Approval::Deny("the user declined this call".into()),
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn ask() -> io::Result<bool> {
    write!(io::stderr(), "Run it? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
