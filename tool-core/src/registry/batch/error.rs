//! Why a batch did not go on.

use std::fmt;

/// Why a [`Batch`](crate::Batch) did not go on. It is intact, and can be run again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchError {
    kind: BatchErrorKind,
    message: String,
}

/// The kinds of [`BatchError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BatchErrorKind {
    /// The batch belongs to another [principal](crate::Principal).
    WrongPrincipal,
    /// The host's function for saving failed.
    Save,
}

impl BatchError {
    pub(super) fn new(kind: BatchErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> BatchErrorKind {
        self.kind
    }
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BatchError {}

/// The error of [`Batch::decide`](crate::Batch::decide) for a call that is not waiting for a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotDeferred;

impl fmt::Display for NotDeferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("that call does not wait for a decision, and may have had one already; give the decision for the call that is deferred now")
    }
}

impl std::error::Error for NotDeferred {}
