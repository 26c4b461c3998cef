//! The answer to a call.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Image, ToolCall, ToolError, ToolName, ToolOutput};

/// The answer to a [`ToolCall`]: an output or an error.
///
/// It serializes as a model or a client gets it, so without the causes of an error, and without
/// what was cut from an output.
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
    id: Option<Arc<str>>,
    pub(crate) name: ToolName,
    pub(crate) outcome: Result<ToolOutput, ToolError>,
    pub(crate) repairs: Vec<Repair>,
    pub(crate) is_progress: bool,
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
        Self { id: call.id.clone(), name, outcome, repairs: Vec::new(), is_progress: false }
    }

    /// The id of the call; empty if it had none.
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    /// The name that was called. For a call through `call_tool`, result hooks see the real tool's.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Whether this is only the message of a progress report, which result hooks also see.
    pub fn is_progress(&self) -> bool {
        self.is_progress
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

    /// The [structured data](ToolOutput::data) of a successful call, whole even where the result was cut.
    pub fn data(&self) -> Option<Value> {
        self.outcome().ok()?.data()
    }

    /// The images of a successful call.
    pub fn images(&self) -> &[Image] {
        self.outcome().map_or(&[], ToolOutput::images)
    }

    /// The repairs that the arguments needed.
    ///
    /// Only the first 1,000 are listed.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// `{"ok":true,"data":..}` or `{"ok":false,"error":{"code":..,"message":..}}`.
    ///
    /// The data of plain text is that text. An error that has data holds it under `data`.
    /// An envelope is for a model, so its data is cut to the limit for results, and `truncated`
    /// then says what is left out.
    pub fn envelope(&self) -> Value {
        match self.outcome() {
            Ok(output) => {
                let mut envelope = json!({"ok": true});
                envelope["data"] = output.shown_data().unwrap_or_else(|| output.text().into());
                if let Some(notice) = output.cut_notice() {
                    envelope["truncated"] = notice.into();
                }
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

    /// Rewrites the text, an error's message and causes, the strings and keys of data, the values of `_meta`,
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
