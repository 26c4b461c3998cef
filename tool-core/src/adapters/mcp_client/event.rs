//! What the host is told about its servers.

use std::fmt;
use std::sync::Arc;

/// Something that happened to a server. It displays as a line for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    server: Arc<str>,
    kind: EventKind,
    message: String,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// The server has started, or started again, and has listed its tools.
    Connected,
    /// The server could not be started, or could not list its tools.
    Failed,
    /// A server that worked has exited or gone away.
    Disconnected,
    /// One tool was left out.
    ToolSkipped,
    /// The server printed a line that is not an MCP message, or sent a log message.
    Log,
}

impl Event {
    /// The name that the host gave the server.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// What happened, for a program to act on.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// What happened, in words. It may quote the server, with control characters escaped.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MCP server `{}`: {}", self.server, self.message)
    }
}

pub(super) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Tells the host about one server.
#[derive(Clone)]
pub(super) struct Reporter {
    server: Arc<str>,
    listener: Listener,
}

impl Reporter {
    pub fn new(server: &str, listener: &Listener) -> Self {
        Self { server: server.into(), listener: Arc::clone(listener) }
    }

    pub fn report(&self, kind: EventKind, text: impl AsRef<str>) {
        // Hosts print events, and a server's words must not steer their terminal.
        let mut message = String::new();
        for character in text.as_ref().chars() {
            if character.is_control() && !matches!(character, '\n' | '\t') {
                message.extend(character.escape_unicode());
            } else {
                message.push(character);
            }
        }
        (self.listener)(Event { server: Arc::clone(&self.server), kind, message });
    }
}
