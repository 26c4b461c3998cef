//! Why a registry refused a tool or a name.

use std::fmt;

/// Why a tool could not be registered or found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegistryError {
    kind: RegistryErrorKind,
    message: String,
}

/// The kinds of [`RegistryError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegistryErrorKind {
    /// Providers would refuse the tool's name.
    InvalidName,
    /// Another tool has that name.
    DuplicateName,
    /// The tool's schema cannot be sent to providers, or cannot be enforced.
    InvalidSchema,
    /// One of the tool's examples would be refused as a call.
    InvalidExample,
    /// No tool has that name.
    UnknownTool,
}

impl RegistryError {
    pub(crate) fn new(kind: RegistryErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> RegistryErrorKind {
        self.kind
    }
}

impl fmt::Display for RegistryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for RegistryError {}
