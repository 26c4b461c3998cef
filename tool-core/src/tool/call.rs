//! A model's request to run a tool.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::key::Key;

/// A request to run a tool, with the arguments as the model wrote them.
///
/// It serializes as `{"id":..,"key":..,"name":..,"arguments":..}`, with the arguments as a string.
/// Two calls are equal if all but their keys are.
#[derive(Clone)]
pub struct ToolCall {
    /// `None` where the provider gave none.
    pub(super) id: Option<Arc<str>>,
    pub(super) key: Key,
    name: String,
    /// Shared with the hooks, since the text may be megabytes long.
    pub(crate) arguments: Arc<str>,
}

impl ToolCall {
    /// A call whose arguments are text, which need not be valid JSON.
    #[inline]
    pub fn new(name: impl Into<String>, arguments: impl AsRef<str>) -> Self {
        Self {
            id: None,
            key: Key::unique(),
            name: name.into(),
            arguments: arguments.as_ref().into(),
        }
    }

    /// A call whose arguments are already parsed.
    pub fn from_value(name: impl Into<String>, arguments: &Value) -> Self {
        Self::new(name, arguments.to_string())
    }

    /// Sets the id by which the provider matches the result to the call.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()).filter(|id| !id.is_empty()).map(Arc::from), ..self }
    }

    /// Sets the [key](Self::key), for a host that can tell when a call is a repeat.
    #[must_use]
    pub fn with_key(self, key: impl Into<String>) -> Self {
        Self { key: Key::Given(key.into().into()), ..self }
    }

    /// The provider's id for the call; empty if it gave none.
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    /// What tells this call from every other. A clone or a stored copy has the same key, and the
    /// tool reads it as its [idempotency key](crate::Context::idempotency_key).
    pub fn key(&self) -> &str {
        self.key.as_str()
    }

    /// The name of the tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments, as text.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// A call with this one's id and key, which is to run in its place.
    pub(crate) fn redirected(&self, name: &str, arguments: impl Into<Arc<str>>) -> Self {
        let (id, key) = (self.id.clone(), self.key.clone());
        Self { id, key, name: name.into(), arguments: arguments.into() }
    }
}

impl PartialEq for ToolCall {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.name, &self.arguments) == (&other.id, &other.name, &other.arguments)
    }
}

impl Eq for ToolCall {}

/// Leaves out the arguments, since only a registry knows which are secret.
impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall")
            .field("id", &self.id())
            .field("key", &self.key)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// What names the call that a decision is for: the call, or its [key](ToolCall::key).
pub trait CallKey {
    /// The call's key.
    fn call_key(&self) -> &str;
}

impl CallKey for ToolCall {
    fn call_key(&self) -> &str {
        self.key()
    }
}

impl<T: AsRef<str> + ?Sized> CallKey for T {
    fn call_key(&self) -> &str {
        self.as_ref()
    }
}
