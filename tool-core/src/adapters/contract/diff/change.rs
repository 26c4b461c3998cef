//! What a comparison found.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

/// The changes between two contracts. It displays as text, and serializes as an array.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[must_use = "call `assert_ok` or read the changes"]
pub struct Diff(pub(super) Vec<Change>);

/// One difference in one tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The tool's name, in the old contract unless the tool is new.
    pub tool: String,
    /// What it means for callers.
    pub verdict: Verdict,
    /// What changed.
    pub message: String,
    /// Arguments that the old schema accepts and the new one refuses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Value>,
}

/// What a change means for callers, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Only descriptions, titles or examples differ.
    Wording,
    /// A caller could notice it, but every call that worked is still taken.
    Compatible,
    /// It was shown neither to be safe nor to break a call.
    Unknown,
    /// A call is now refused, something promised is gone, or a tool is no longer read-only.
    Breaking,
}

impl Change {
    /// A change that is yet to be given its tool.
    pub(super) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { tool: String::new(), verdict, message: message.into(), call: None }
    }
}

impl Diff {
    /// The changes, by tool and with each tool's worst first.
    pub fn changes(&self) -> &[Change] {
        &self.0
    }

    /// Whether no change is breaking or unknown.
    pub fn is_ok(&self) -> bool {
        self.0.iter().all(|change| change.verdict <= Verdict::Compatible)
    }

    /// For a test.
    ///
    /// # Panics
    ///
    /// If a change is breaking or unknown, with all changes.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.is_ok(), "callers of the old tools may break:\n{self}");
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "No changes.");
        }
        for Change { tool, verdict, message, call } in &self.0 {
            writeln!(f, "{verdict}: {tool}: {message}")?;
            call.iter().try_for_each(|call| writeln!(f, "  call: {call}"))?;
        }
        Ok(())
    }
}
