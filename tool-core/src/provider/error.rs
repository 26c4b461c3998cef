//! Why a reply could not be read.

use std::fmt;

/// Why a name is not a [`Format`](crate::Format), or a body is not a reply in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError {
    kind: FormatErrorKind,
    message: String,
}

/// The kinds of [`FormatError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FormatErrorKind {
    /// No format has this name.
    UnknownName,
    /// The body is the provider's report of an error.
    Provider,
    /// The body is not a reply in this format.
    WrongFormat,
    /// The body is in this format, but lacks a part that every reply has.
    Incomplete,
}

impl FormatError {
    pub(crate) fn new(kind: FormatErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> FormatErrorKind {
        self.kind
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for FormatError {}
