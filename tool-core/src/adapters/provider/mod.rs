//! The providers' wire formats: JSON in and JSON out, with no I/O.

mod anthropic;
mod calls;
mod definitions;
mod error;
mod format;
pub(super) mod gemini;
mod openai_chat;
mod openai_responses;
mod parts;
mod request;
mod turn;
mod usage;

pub use definitions::Definitions;
pub use error::{FormatError, FormatErrorKind};
pub use format::Format;
pub(crate) use parts::Presentation;
use parts::{Part, parts, text_and_images};
pub(crate) use request::Request;
pub use request::ToolChoice;
use serde_json::{Value, json};
pub use turn::{Stop, Turn};
pub use usage::Usage;

use crate::{DynTool, Image, ToolCall, ToolResult};

/// The spelling of one provider's API.
trait Wire {
    /// One tool, with the schema that was chosen for it.
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value;

    /// The request's `tools` array.
    fn tools(&self, definitions: Vec<Value>) -> Vec<Value> {
        definitions
    }

    /// The entries of `tools` by which the API loads what `search` finds among `findable`, if it can.
    fn native_search(
        &self,
        _search: &DynTool,
        _findable: &mut dyn Iterator<Item = Value>,
    ) -> Option<Vec<Value>> {
        None
    }

    fn user_message(&self, text: &str) -> Value {
        json!({"role": "user", "content": text})
    }

    /// The body of a request.
    fn request(&self, request: Request<'_>) -> Value;

    /// Whether `response` has the outline of this API's replies.
    fn recognizes(&self, response: &Value) -> bool;

    /// Reads a reply that it recognizes, or says what that lacks.
    fn read(&self, response: &Value) -> Result<Reading, &'static str>;

    /// The messages that carry one or more results.
    fn results(&self, results: &[&ToolResult], presentation: Presentation) -> Vec<Value>;
}

/// What a reply holds, with the calls that must not run still in it.
struct Reading {
    messages: Vec<Value>,
    text: String,
    calls: Vec<ToolCall>,
    stop: Stop,
    reason: String,
    usage: Option<Usage>,
    continuation_token: Option<String>,
}

/// The image types that Anthropic and OpenAI take.
const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type(), image.to_base64())
}

/// The text of a message's content, which may be a string or a list of parts.
pub(super) fn said(content: &Value, kind: &str) -> String {
    match content {
        Value::String(said) => said.clone(),
        parts => of_type(parts, kind).map(|part| text(&part["text"])).collect(),
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an array that have this `type`.
pub(super) fn of_type<'a>(array: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(array).iter().filter(move |item| item["type"] == kind)
}
