//! A model's request to run a tool, and the answer to it.

mod stored;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub(crate) use stored::present;

use crate::tool::context::CallId;
use crate::{Image, ToolError, ToolName, ToolOutput};

/// A request to run a tool, with the arguments as the model wrote them.
///
/// It serializes as `{"id":..,"name":..,"arguments":..}`, with the arguments as a string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(crate) id: CallId,
    name: String,
    arguments: String,
}

impl ToolCall {
    /// A call whose arguments are text, which need not be valid JSON.
    pub fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: None, name: name.into(), arguments: arguments.into() }
    }

    pub(crate) fn set_arguments(&mut self, arguments: String) {
        self.arguments = arguments;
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

    /// The provider's id for the call; empty if it gave none.
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    /// The name of the tool.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments, as text.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }
}

/// The answer to a [`ToolCall`]: an output or an error.
///
/// It serializes whole, apart from [`ToolError::original`].
///
/// ```
/// use tool_core::{ToolCall, ToolError, ToolResult};
///
/// let call = ToolCall::new("book_seat", "{}").with_id("call_1");
/// let result = ToolResult::new(&call, Err(ToolError::new("sold_out", "try another date")));
/// assert_eq!((result.id(), result.text()), ("call_1", "sold_out: try another date"));
/// assert_eq!(result.error().map(ToolError::code), Some("sold_out"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    id: CallId,
    pub(crate) name: ToolName,
    outcome: Result<ToolOutput, ToolError>,
    pub(crate) repairs: Vec<Repair>,
}

impl ToolResult {
    /// An answer that the host gives itself, without a registry.
    pub fn new(call: &ToolCall, outcome: Result<ToolOutput, ToolError>) -> Self {
        Self::of_tool(ToolName::new(call.name()), call, outcome)
    }

    #[inline]
    pub(crate) fn of_tool(
        name: ToolName,
        call: &ToolCall,
        outcome: Result<ToolOutput, ToolError>,
    ) -> Self {
        Self { id: call.id.clone(), name, outcome, repairs: Vec::new() }
    }

    /// The id of the call; empty if it had none.
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    /// The name that was called. For a call through `call_tool`, result hooks see the real tool's.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Whether the call failed.
    #[inline]
    pub fn is_error(&self) -> bool {
        self.error().is_some()
    }

    /// The output or the error.
    #[inline]
    pub fn outcome(&self) -> Result<&ToolOutput, &ToolError> {
        self.outcome.as_ref()
    }

    /// The output or the error, without a copy.
    pub fn into_outcome(self) -> Result<ToolOutput, ToolError> {
        self.outcome
    }

    /// The error, if the call failed.
    #[inline]
    pub fn error(&self) -> Option<&ToolError> {
        self.outcome().err()
    }

    /// What the model reads. For a failure, that is `code: message`.
    #[inline]
    pub fn text(&self) -> &str {
        self.outcome().map_or_else(ToolError::text, ToolOutput::text)
    }

    /// The [structured data](ToolOutput::data) of a successful call, whole even where the text was cut.
    pub fn data(&self) -> Option<Value> {
        self.outcome().ok()?.data()
    }

    /// The images of a successful call.
    pub fn images(&self) -> &[Image] {
        self.outcome().map_or(&[], ToolOutput::images)
    }

    /// The repairs that the arguments needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// `{"ok":true,"data":..}` or `{"ok":false,"error":{"code":..,"message":..}}`.
    ///
    /// The data of plain text is that text. An error that has data holds it under `data`.
    pub fn envelope(&self) -> Value {
        match self.outcome() {
            Ok(output) => {
                let mut envelope = json!({"ok": true});
                envelope["data"] = output.data().unwrap_or_else(|| output.text().into());
                envelope
            }
            Err(error) => {
                let mut fields = json!({"code": error.code(), "message": error.message()});
                if let Some(data) = error.data() {
                    fields["data"] = data.clone();
                }
                json!({"ok": false, "error": fields})
            }
        }
    }

    /// Replaces the output or the error.
    #[inline]
    pub fn set_outcome(&mut self, outcome: Result<ToolOutput, ToolError>) {
        self.outcome = outcome;
    }

    /// Replaces the text of an output, or the message of an error. Data and images stay.
    pub fn set_text(&mut self, text: impl Into<String>) {
        match &mut self.outcome {
            Ok(output) => output.set_text(text.into()),
            Err(error) => error.set_message(text.into()),
        }
    }

    /// Rewrites the text, an error's message, the strings and keys of data, the values of `_meta`,
    /// links, and each attachment's URI and UTF-8 content. This is the way to redact a secret.
    ///
    /// Images and [`ToolError::original`] stay as they are.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&str) -> String) {
        match &mut self.outcome {
            Ok(output) => output.rewrite(&mut rewrite),
            Err(error) => error.rewrite(&mut rewrite),
        }
    }
}

/// One change that made a model's arguments fit the schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    pub(crate) path: String,
    pub(crate) change: Cow<'static, str>,
}

impl Repair {
    /// Where the value is, such as `items[1].qty`; empty for the arguments as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.path.is_empty() { "arguments" } else { &self.path };
        write!(f, "{place}: {}", self.change)
    }
}
