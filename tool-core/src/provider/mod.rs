//! The providers' wire formats: JSON in and JSON out, with no I/O.

mod anthropic;
mod definitions;
mod error;
mod format;
mod gemini;
mod openai_chat;
mod openai_responses;
mod parts;
mod turn;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use definitions::Definitions;
pub use error::{FormatError, FormatErrorKind};
pub use format::Format;
use parts::{Part, parts, text_and_images};
use serde_json::{Value, json};
pub use turn::{Stop, Turn};

use crate::{DynTool, Image, ToolCall, ToolResult};

/// The spelling of one provider's API.
trait Wire {
    /// One tool, with the schema that was chosen for it.
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value;

    /// The request's `tools` array.
    fn tools(&self, definitions: Vec<Value>) -> Vec<Value> {
        definitions
    }

    fn user_message(&self, text: &str) -> Value {
        json!({"role": "user", "content": text})
    }

    /// Whether `response` has the outline of this API's replies.
    fn recognizes(&self, response: &Value) -> bool;

    /// Reads a reply that it recognizes, or says what that lacks.
    fn read(&self, response: &Value) -> Result<Reading, &'static str>;

    /// The messages that carry one or more results.
    fn results(&self, results: &[&ToolResult]) -> Vec<Value>;
}

/// What a reply holds, with the calls that must not run still in it.
struct Reading {
    messages: Vec<Value>,
    text: String,
    calls: Vec<ToolCall>,
    stop: Stop,
    reason: String,
}

/// The image types that Anthropic and OpenAI take.
const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type(), image.to_base64())
}

/// A call from its three fields. Servers send arguments as text or as an object, in any format.
fn call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let call = match arguments {
        Value::Null => ToolCall::new(text(name), "{}"),
        Value::String(arguments) => ToolCall::new(text(name), arguments),
        arguments => ToolCall::from_value(text(name), arguments),
    };
    call.with_id(text(id))
}

/// Gives an id to each call that a compatible server sent without one, so that its result can
/// name it. The id comes from the whole `response`, and so differs from turn to turn.
fn supply_ids(list: &mut Value, is_call: fn(&Value) -> bool, key: &str, response: &Value) {
    let calls = list.as_array_mut().into_iter().flatten().filter(|item| is_call(item));
    let mut seed = None;
    for (index, call) in calls.filter(|call| text(&call[key]).is_empty()).enumerate() {
        let seed = *seed.get_or_insert_with(|| {
            let mut hasher = DefaultHasher::new();
            response.hash(&mut hasher);
            hasher.finish()
        });
        call[key] = format!("call_{seed:016x}_{index}").into();
    }
}

/// The text of a message's content, which may be a string or a list of parts.
fn said(content: &Value, kind: &str) -> String {
    match content {
        Value::String(said) => said.clone(),
        parts => of_type(parts, kind).map(|part| text(&part["text"])).collect(),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an array that have this `type`.
fn of_type<'a>(array: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(array).iter().filter(move |item| item["type"] == kind)
}
