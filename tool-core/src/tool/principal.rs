//! Whom a call is made for.

use serde::{Deserialize, Serialize};

/// The identity of a caller, which [`Context::with_principal`](crate::Context::with_principal)
/// attaches. A stored batch, a conversation and an MCP session each belong to the principal who
/// began them, and are refused to any other.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Principal(String);

impl Principal {
    /// The caller with this id, such as a token's subject.
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    /// The id.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
