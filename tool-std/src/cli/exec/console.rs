//! What the person sees and is asked. Only the model's answer goes to standard output.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tool_core::{Approval, PendingCall, Registry, ToolResult, anyhow};

use super::key::Key;
use crate::output::{note, print};

/// The most characters of a line about a call that needs no answer.
const WIDTH: usize = 200;

pub struct Console {
    key: Key,
    allow_all: bool,
    lacked_consent: AtomicBool,
}

impl Console {
    pub fn new(key: Key, allow_all: bool) -> Self {
        Self { key, allow_all, lacked_consent: AtomicBool::new(false) }
    }

    /// Shows each call of `tools` as it starts and ends, and asks before one that changes anything.
    pub fn watch(self: &Arc<Self>, tools: &mut Registry) {
        let (before, after) = (Arc::clone(self), Arc::clone(self));
        tools.add_approval_hook(move |call| Arc::clone(&before).approve(call));
        tools.add_result_hook(move |result, _| after.show(result));
    }

    /// Whether a call was denied because nobody could be asked.
    pub fn lacked_consent(&self) -> bool {
        self.lacked_consent.load(Ordering::Relaxed)
    }

    pub fn answer(&self, text: &str) -> anyhow::Result<()> {
        if io::stdout().is_terminal() { print(&self.printable(text)) } else { print(text) }
    }

    pub fn note(&self, text: &str) {
        if !text.trim().is_empty() {
            note(self.printable(text.trim_end()));
        }
    }

    /// `text` without the key, and with what would steer a terminal spelt out.
    pub fn printable(&self, text: &str) -> String {
        let mut shown = String::new();
        for c in self.key.hide_in(text).replace("\r\n", "\n").chars() {
            let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if reorders || (c.is_control() && c != '\n' && c != '\t') {
                shown.extend(c.escape_unicode());
            } else {
                shown.push(c);
            }
        }
        shown
    }

    fn brief(&self, line: &str) {
        note(shorten(&self.printable(line), WIDTH));
    }

    fn show(&self, result: &ToolResult) {
        let mut lines = result.text().lines();
        let (first, more) = (lines.next().unwrap_or_default(), lines.count());
        let more = if more == 0 { String::new() } else { format!(" (+{more} lines)") };
        self.brief(&format!("< {}: {first}{more}", result.name()));
    }

    async fn approve(self: Arc<Self>, call: PendingCall) -> Approval {
        let (name, arguments) = (call.name(), call.arguments());
        let allowed = self.allow_all || call.hints().read_only();
        if !allowed && io::stdin().is_terminal() && io::stderr().is_terminal() {
            // Whoever is asked sees all of it.
            self.note(&format!("> {name} {arguments:#}"));
            let agreed = tokio::task::spawn_blocking(ask).await;
            return match agreed {
                Ok(Ok(true)) => Approval::Allow,
                _ => Approval::Deny("the user declined this call".into()),
            };
        }
        self.brief(&format!("> {name} {arguments}"));
        if allowed {
            return Approval::Allow;
        }
        self.lacked_consent.store(true, Ordering::Relaxed);
        Approval::Deny(
            "without a terminal, only read-only calls run unless the user passes --yes".into(),
        )
    }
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
