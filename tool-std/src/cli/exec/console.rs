//! What the person sees. Only the model's answer goes to standard output.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use tool_core::scripts::is_script;
use tool_core::{
    __clip_to as clip_to, PendingCall, Registry, Secrets, StreamEvent, ToolCall, ToolError,
    ToolResult, Usage, anyhow,
};

use super::key::Key;
use super::live::LiveText;
use super::secrets::learn;
use crate::lock::lock;
use crate::output::{note, print, printable};

/// The most characters of a line about a call that needs no answer.
const WIDTH: usize = 200;

pub struct Console {
    key: Key,
    /// Whether words are shown as they arrive. In a log, the answer would then stand twice.
    is_live: bool,
    live: Mutex<LiveText>,
    /// The calls of the turn that have had no line yet, with the arguments to show.
    unshown: Mutex<Vec<ToolCall>>,
    secrets: Mutex<Secrets>,
}

impl Console {
    pub fn new(key: Key) -> Self {
        Self {
            key,
            is_live: io::stderr().is_terminal(),
            live: Mutex::default(),
            unshown: Mutex::default(),
            secrets: Mutex::default(),
        }
    }

    /// Notes the calls that come next, so that one that never reaches the approval hook is shown too.
    pub fn expect(&self, calls: &[ToolCall], tools: &Registry) {
        let redacted = |call: &ToolCall| {
            // The tool of a server that is down may have secrets that nobody knows of.
            let arguments = tools.get(call.name()).map(|_| tools.redacted_arguments(call));
            let shown = arguments.as_deref().unwrap_or("…");
            if let [Ok(whole), Ok(shown)] = [call.arguments(), shown].map(serde_json::from_str) {
                learn(&mut lock(&self.secrets), &whole, &shown);
            }
            ToolCall::new(call.name(), shown).with_id(call.id())
        };
        *lock(&self.unshown) = calls.iter().map(redacted).collect();
    }

    /// `text` without the key and the secret arguments so far. It is not for a call under review,
    /// in which the model could hide anything by sending it as a secret first.
    pub fn without_secrets(&self, text: &str) -> String {
        lock(&self.secrets).scrub(&self.key.hide_in(text))
    }

    pub fn begin_reply(&self) {
        *lock(&self.live) = LiveText::default();
    }

    pub fn show_event(&self, event: StreamEvent<'_>) {
        // A secret may arrive in pieces, so once there is one, a reply is shown only as a whole.
        if !self.is_live || !lock(&self.secrets).0.is_empty() {
            return;
        }
        let (is_dim, more) = match event {
            StreamEvent::Text(more) => (false, more),
            StreamEvent::Commentary(more) | StreamEvent::Reasoning(more) => (true, more),
            _ => return,
        };
        if lock(&self.live).is_dim != is_dim {
            self.end_line();
        }
        let mut live = lock(&self.live);
        live.is_dim = is_dim;
        live.has_text |= !matches!(event, StreamEvent::Reasoning(_));
        self.write_live(&live.push(more), is_dim);
    }

    pub fn end_line(&self) {
        let mut live = lock(&self.live);
        self.write_live(&live.flush(), live.is_dim);
    }

    fn write_live(&self, text: &str, is_dim: bool) {
        let (dim, normal) = if is_dim { ("\u{1b}[2m", "\u{1b}[0m") } else { ("", "") };
        if !text.is_empty() {
            let _nowhere_to_report = write!(io::stderr(), "{dim}{}{normal}", self.printable(text));
        }
    }

    /// Shows what the model said beside its calls or its answer, unless that was shown as it came.
    pub fn show_remark(&self, text: &str) {
        if !lock(&self.live).has_text {
            self.note(&self.without_secrets(text));
        }
    }

    pub fn answer(&self, text: &str) -> anyhow::Result<()> {
        match io::stdout().is_terminal() {
            true if lock(&self.live).has_text => Ok(()),
            true => print(&printable(&self.without_secrets(text))),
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
        note(clip_to(&self.printable(line), WIDTH, "…"));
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

    pub fn show_result(&self, result: &ToolResult) {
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
        let text = self.without_secrets(result.text());
        let mut lines = text.lines();
        let (first, more) = (lines.next().unwrap_or_default(), lines.count());
        let more = if more == 0 { String::new() } else { format!(" (+{more} lines)") };
        self.brief(&format!("< {}: {first}{more}", result.name()));
    }

    /// Shows a call that is being reviewed. Whoever is asked about it sees all but its secrets.
    pub fn show_pending(&self, call: &PendingCall, in_full: bool) {
        let expected = self.take_unshown(call.context().call_id(), call.name());
        let arguments = call.redacted_arguments();
        learn(&mut lock(&self.secrets), call.arguments(), &arguments);
        if in_full {
            self.note(&format!("> {} {arguments:#}", call.name()));
        } else if is_script(call.tool()) {
            // Its source may hold the secrets of any tool.
            self.show_call(call.name(), expected.as_ref().map_or("…", ToolCall::arguments));
        } else {
            self.show_call(call.name(), &arguments.to_string());
        }
    }
}
