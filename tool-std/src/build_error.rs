//! Why a toolbox could not be set up.

use std::fmt;

/// Why a toolbox, one of its settings or a choice of its tools was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    kind: BuildErrorKind,
    message: String,
}

/// The kinds of [`BuildError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BuildErrorKind {
    /// A root, or another folder or file that a setting names, cannot be used.
    InvalidPath,
    /// A setting has a wrong value, or conflicts with another.
    InvalidSetting,
    /// This system cannot do what a setting asks for.
    Unsupported,
    /// The toolbox has no tool of that name.
    UnknownTool,
}

impl BuildError {
    pub(crate) fn new(kind: BuildErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> BuildErrorKind {
        self.kind
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BuildError {}
