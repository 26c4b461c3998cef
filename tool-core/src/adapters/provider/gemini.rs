//! Gemini `generateContent`.

use serde_json::{Value, json};

use super::calls::CallFields;
use super::images::ImageLimits;
use super::json::{is_blank, items, text};
use super::parts::{Part, ShownImage, ShownResult, text_and_images};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::DynTool;

const CALLS: CallFields = CallFields {
    list: Some("parts"),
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

    fn calls(&self) -> &'static CallFields {
        &CALLS
    }

    fn image_limits(&self) -> ImageLimits {
        ImageLimits {
            takes: |file| file.media_type != "image/gif",
            image_bytes: 16_000_000,
            request_bytes: 20_000_000,
        }
    }

    fn user_message(&self, parts: &[Part<'_>]) -> Value {
        let spell = |part: &Part<'_>| match part {
            Part::Text(text) => json!({"text": text}),
            Part::Image(shown) => image_part(*shown),
        };
        json!({"role": "user", "parts": parts.iter().map(spell).collect::<Value>()})
    }

    /// The API refuses blank text that carries no signature, and a turn without parts. It takes one
    /// without a role as the user's.
    fn sendable(&self, mut turn: Vec<Value>, _is_stored: bool) -> Vec<Value> {
        let is_blank_text = |part: &Value| part["text"].is_string() && is_blank(&part["text"]);
        turn.retain_mut(|content| {
            let Some(content) = content.as_object_mut() else { return false };
            content.entry("role").or_insert("model".into());
            let Some(Value::Array(parts)) = content.get_mut("parts") else { return false };
            parts.retain(|part| !is_blank_text(part) || part["thoughtSignature"].is_string());
            !parts.iter().all(is_blank_text)
        });
        turn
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

    fn results(&self, results: &[ShownResult<'_>]) -> Vec<Value> {
        vec![json!({"role": "user", "parts": results.iter().map(response_part).collect::<Value>()})]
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
    Reading {
        messages: vec![content],
        text: said,
        commentary: String::new(),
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
fn response_part(result: &ShownResult<'_>) -> Value {
    let (text, images) = text_and_images(&result.parts);
    let key = if result.is_error { "error" } else { "output" };
    let mut response = json!({"name": result.name, "response": {key: text}});
    if !result.id.is_empty() {
        response["id"] = result.id.as_str().into();
    }
    if !images.is_empty() {
        response["parts"] = images.into_iter().map(image_part).collect();
    }
    json!({"functionResponse": response})
}

fn image_part(shown: ShownImage<'_>) -> Value {
    json!({"inlineData": {"mimeType": shown.media_type, "data": shown.image.to_base64()}})
}
