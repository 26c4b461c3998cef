//! Gemini `generateContent`.

use serde_json::{Value, json};

use super::calls::{CallFields, name_in_history};
use super::json::{items, text};
use super::parts::{Presentation, parts, text_and_images};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::{DynTool, Image, ToolResult};

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp"];

const CALLS: CallFields = CallFields {
    of_item: |part| part.get_mut("functionCall")?.as_object_mut(),
    id: "id",
    needs_id: false,
    nested_in: None,
    arguments: "args",
    needs_arguments: false,
    arguments_are_text: false,
};

const USAGE: UsageFields = UsageFields {
    input: &["/promptTokenCount", "/toolUsePromptTokenCount"],
    cached_input: &["/cachedContentTokenCount"],
    output: &["/candidatesTokenCount", "/thoughtsTokenCount"],
    reasoning: &["/thoughtsTokenCount"],
};

pub(super) struct Gemini;

impl Wire for Gemini {
    fn definition(&self, tool: &DynTool, schema: Value, _strict: bool) -> Value {
        let (name, description) = (tool.name(), tool.description_with_examples());
        json!({"name": name, "description": description, "parametersJsonSchema": schema})
    }

    fn tools(&self, definitions: Vec<Value>) -> Vec<Value> {
        let any = !definitions.is_empty();
        Vec::from_iter(any.then(|| json!({"functionDeclarations": definitions})))
    }

    fn user_message(&self, text: &str) -> Value {
        json!({"role": "user", "parts": [{"text": text}]})
    }

    fn request(&self, request: Request<'_>) -> Value {
        let tool_choice = match request.tool_choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some(json!({"mode": "NONE"})),
            ToolChoice::Any => Some(json!({"mode": "ANY"})),
            ToolChoice::Tool(name) => Some(json!({"mode": "ANY", "allowedFunctionNames": [name]})),
        };
        // The model, and whether to stream, are in the URL.
        object([
            ("generationConfig", request.max_tokens.map(|limit| json!({"maxOutputTokens": limit}))),
            ("systemInstruction", request.system.map(|text| json!({"parts": [{"text": text}]}))),
            ("tools", tools(request.tools)),
            ("toolConfig", tool_choice.map(|choice| json!({"functionCallingConfig": choice}))),
            ("contents", Some(request.history.into())),
            ("continuationToken", request.continuation_token.map(Value::from)),
        ])
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["candidates"].is_array()
            || response["promptFeedback"].is_object()
            || response["usageMetadata"].is_object()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let candidate = &response["candidates"][0];
        let (stop, reason) = match response["promptFeedback"]["blockReason"].as_str() {
            Some(reason) => (Stop::Refused, reason),
            None if candidate.is_null() => return Err("has no candidate; ask again"),
            None => (stop(text(&candidate["finishReason"])), text(&candidate["finishReason"])),
        };
        let token = candidate["continuationToken"].as_str().filter(|_| reason == "CONTINUATION");
        Ok(Reading {
            stop,
            usage: USAGE.read(&response["usageMetadata"]),
            continuation_token: token.map(str::to_owned),
            ..read_content(candidate["content"].clone(), reason, response)
        })
    }

    fn results(&self, results: &[&ToolResult], presentation: Presentation) -> Vec<Value> {
        let parts: Value =
            results.iter().map(|result| response_part(result, presentation)).collect();
        vec![json!({"role": "user", "parts": parts})]
    }
}

fn read_content(mut content: Value, reason: &str, response: &Value) -> Reading {
    let calls = content.get_mut("parts").map(|parts| CALLS.extract(parts, response));
    let parts = items(&content["parts"]);
    let said = parts
        .iter()
        .filter(|part| part["thought"] != true)
        .map(|part| text(&part["text"]))
        .collect();
    // The API refuses a turn without parts, and takes one without a role as the user's.
    let is_sent = !parts.is_empty();
    if let Some(content) = content.as_object_mut() {
        content.entry("role").or_insert("model".into());
    }
    Reading {
        messages: Vec::from_iter(is_sent.then_some(content)),
        text: said,
        calls: calls.unwrap_or_default(),
        stop: stop(reason),
        reason: reason.into(),
        usage: None,
        continuation_token: None,
    }
}

/// One turn from the `contents` of replies that continue each other.
pub(super) fn join<'a>(contents: impl Iterator<Item = &'a Value>, reason: &str) -> Reading {
    let mut parts = Vec::new();
    contents
        .flat_map(|content| items(&content["parts"]))
        .for_each(|part| push_part(&mut parts, part.clone()));
    let content = json!({"role": "model", "parts": parts});
    read_content(content.clone(), reason, &content)
}

/// Adds a part, and joins plain text to the same before it. A part with a signature has to stay as it is.
pub(crate) fn push_part(parts: &mut Vec<Value>, part: Value) {
    let is_plain_text = |part: &Value| {
        part["text"].is_string()
            && part
                .as_object()
                .is_some_and(|fields| fields.keys().all(|key| key == "text" || key == "thought"))
    };
    let earlier =
        parts.last_mut().filter(|last| is_plain_text(last) && last["thought"] == part["thought"]);
    match earlier.and_then(|last| last.get_mut("text")) {
        _ if is_plain_text(&part) && part["text"] == "" => {}
        Some(Value::String(so_far)) if is_plain_text(&part) => so_far.push_str(text(&part["text"])),
        _ => parts.push(part),
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "STOP" => Stop::Complete,
        "SAFETY"
        | "RECITATION"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "MODEL_ARMOR"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION" => Stop::Refused,
        _ => Stop::CutShort,
    }
}

/// The result goes as text even where it is JSON, since the API reads a `$ref` key as a pointer.
fn response_part(result: &ToolResult, presentation: Presentation) -> Value {
    let (text, images) = text_and_images(&parts(result, IMAGE_TYPES, presentation));
    let key = if result.is_error() { "error" } else { "output" };
    let mut response = json!({"name": name_in_history(result.name()), "response": {key: text}});
    if !result.id().is_empty() {
        response["id"] = result.id().into();
    }
    if !images.is_empty() {
        response["parts"] = images.into_iter().map(image_part).collect();
    }
    json!({"functionResponse": response})
}

fn image_part(image: &Image) -> Value {
    json!({"inlineData": {"mimeType": image.media_type(), "data": image.to_base64()}})
}
