//! Gemini `generateContent`.

use serde_json::{Value, json};

use super::{Reading, Stop, Wire, call, items, parts, text, text_and_images};
use crate::{DynTool, Image, ToolResult};

const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp"];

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
        let parts = items(&candidate["content"]["parts"]);
        let said = parts.iter().filter(|part| part["thought"] != true);
        let calls = parts.iter().map(|part| &part["functionCall"]).filter(|it| it.is_object());
        // The API refuses a turn without parts, and takes one without a role as the user's.
        let message = candidate["content"].as_object().filter(|_| !parts.is_empty()).map(|it| {
            let mut content = it.clone();
            content.entry("role").or_insert("model".into());
            content.into()
        });
        Ok(Reading {
            messages: Vec::from_iter(message),
            text: said.map(|part| text(&part["text"])).collect(),
            calls: calls.map(|it| call(&it["id"], &it["name"], &it["args"])).collect(),
            stop,
            reason: reason.into(),
        })
    }

    fn results(&self, results: &[&ToolResult]) -> Vec<Value> {
        let parts: Value = results.iter().copied().map(response_part).collect();
        vec![json!({"role": "user", "parts": parts})]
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
fn response_part(result: &ToolResult) -> Value {
    let (text, images) = text_and_images(&parts(result, IMAGE_TYPES));
    let key = if result.is_error() { "error" } else { "output" };
    let mut response = json!({"name": result.name(), "response": {key: text}});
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
