//! OpenAI Chat Completions.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::calls::CallFields;
use super::images::ImageLimits;
use super::json::{is_blank, items, said, text};
use super::parts::{Part, ShownResult, content, text_and_images};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::{Usage, UsageFields};
use super::wire::{Reading, Stop, Wire};
use crate::DynTool;

pub(super) const IMAGE_LIMITS: ImageLimits = ImageLimits {
    takes: |file| !(file.is_animated && file.media_type == "image/gif"),
    image_bytes: 20_000_000,
    request_bytes: 50_000_000,
};

const CALLS: CallFields = CallFields {
    list: Some("tool_calls"),
    of_item: |item| item["function"].is_object().then(|| item.as_object_mut())?,
    id: "id",
    needs_id: true,
    nested_in: Some("function"),
    arguments: "arguments",
    needs_arguments: true,
    arguments_are_text: true,
};

const USAGE: UsageFields = UsageFields {
    input: &["/prompt_tokens"],
    cached_input: &["/prompt_tokens_details/cached_tokens"],
    output: &["/completion_tokens"],
    reasoning: &["/completion_tokens_details/reasoning_tokens"],
};

pub(super) struct OpenAiChat;

impl Wire for OpenAiChat {
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        let mut function = json!({"name": tool.name(), "description": tool.description_with_examples(), "parameters": schema});
        if strict {
            function["strict"] = true.into();
        }
        json!({"type": "function", "function": function})
    }

    fn calls(&self) -> &'static CallFields {
        &CALLS
    }

    fn image_limits(&self) -> ImageLimits {
        IMAGE_LIMITS
    }

    fn user_message(&self, parts: &[Part<'_>]) -> Value {
        json!({"role": "user", "content": content(parts, content_part)})
    }

    /// The API refuses an empty list of calls and a message that holds nothing. Gateways to other
    /// APIs refuse blank text.
    fn sendable(&self, mut turn: Vec<Value>, _is_stored: bool) -> Vec<Value> {
        turn.retain_mut(|message| {
            let Some(fields) = message.as_object_mut() else { return false };
            fields.entry("role").or_insert("assistant".into());
            fields.retain(|key, calls| key != "tool_calls" || !items(calls).is_empty());
            if let Some(content) = fields.get_mut("content") {
                if let Value::Array(parts) = content {
                    parts.retain(|part| part["type"] != "text" || !is_blank(&part["text"]));
                }
                if is_blank(content) && items(content).is_empty() {
                    content.take();
                }
            }
            ["content", "tool_calls", "refusal", "audio"].iter().any(|key| !message[key].is_null())
        });
        turn
    }

    /// Mistral, and the templates of many local models, refuse a user's message after a tool's.
    fn stand_in(&self) -> Option<Value> {
        Some(json!({"role": "assistant", "content": "…"}))
    }

    fn request(&self, request: Request<'_>) -> Value {
        let tool_choice = match request.tool_choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("none".into()),
            ToolChoice::Any => Some("required".into()),
            ToolChoice::Tool(name) => Some(json!({"type": "function", "function": {"name": name}})),
        };
        let system = request.system.map(|text| json!({"role": "system", "content": text}));
        object([
            ("model", Some(request.model.into())),
            ("max_completion_tokens", request.max_tokens.map(Value::from)),
            ("tools", tools(request.tools)),
            ("tool_choice", tool_choice),
            ("messages", Some(system.into_iter().chain(request.history).collect())),
            ("stream", request.streams.then_some(true.into())),
            ("stream_options", request.streams.then(|| json!({"include_usage": true}))),
        ])
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["choices"].is_array()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let first = &response["choices"][0];
        let mut message = first["message"].clone();
        if first["delta"].is_object() && !message.is_object() {
            return Err("is one chunk of a stream; read the stream with `stream_reader`");
        }
        let fields = message.as_object_mut().ok_or("has no `choices[0].message`; ask again")?;
        let choices = choices_with_calls(items(&response["choices"]));
        let mut listed: Value = choices
            .iter()
            .flat_map(|choice| items(&choice["message"]["tool_calls"]))
            .cloned()
            .collect();
        let calls = CALLS.extract(&mut listed, response);
        if !items(&listed).is_empty() {
            fields.insert("tool_calls".into(), listed);
        }
        let refusal = text(&message["refusal"]);
        let ending = |choice| {
            let reason = if refusal.is_empty() { finish_reason(choice) } else { "refusal" };
            (stop(reason, !calls.is_empty()), reason)
        };
        let early_ending =
            choices.iter().copied().map(ending).find(|(stop, _)| *stop != Stop::Complete);
        let (stop, reason) =
            early_ending.unwrap_or_else(|| ending(choices.first().unwrap_or(&first)));
        Ok(Reading {
            text: said(&message["content"], "text") + refusal,
            commentary: String::new(),
            reason: reason.into(),
            usage: usage(&response["usage"]),
            continuation_token: None,
            messages: vec![message],
            calls,
            stop,
        })
    }

    /// A tool message holds only text, and nothing may come between tool messages. So the images
    /// follow in one user message.
    fn results(&self, results: &[ShownResult<'_>]) -> Vec<Value> {
        let (mut messages, mut parts) = (Vec::new(), Vec::new());
        for result in results {
            let (mut text, images) = text_and_images(&result.parts);
            if !images.is_empty() {
                text.push_str(if text.is_empty() { "" } else { "\n" });
                text.push_str("[the images of this result follow in the next user message]");
                parts.push(Part::Text(format!(
                    "Images from the call {} to {}:",
                    result.id, result.name
                )));
                parts.extend(images.into_iter().map(Part::Image));
            }
            messages.push(json!({"role": "tool", "tool_call_id": result.id, "content": text}));
        }
        messages.extend((!parts.is_empty()).then(|| self.user_message(&parts)));
        messages
    }
}

fn content_part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(shown) => json!({"type": "image_url", "image_url": {"url": shown.data_url()}}),
    }
}

/// The choices that hold the turn's calls. Some gateways put the text into the first choice and each
/// call into a later one. Where the first has calls, the others are alternatives to it.
fn choices_with_calls(choices: &[Value]) -> Vec<&Value> {
    let has_calls = |choice: &&Value| !items(&choice["message"]["tool_calls"]).is_empty();
    if let Some(first) = choices.first().filter(has_calls) {
        return vec![first];
    }
    let mut seen = HashSet::new();
    let is_new =
        |choice: &&Value| seen.insert(choice["message"]["tool_calls"][0]["function"].clone());
    choices.iter().filter(has_calls).filter(is_new).collect()
}

/// OpenRouter says `tool_calls` for a turn that was cut off in a call, and only its native reason tells.
fn finish_reason(choice: &Value) -> &str {
    let native = text(&choice["native_finish_reason"]);
    let is_limit = [
        "length",
        "max_tokens",
        "max_output_tokens",
        "model_length",
        "model_context_window_exceeded",
    ]
    .iter()
    .any(|limit| native.eq_ignore_ascii_case(limit));
    match text(&choice["finish_reason"]) {
        _ if is_limit => native,
        "error" if stop(native, true) != Stop::Complete && !native.is_empty() => native,
        reason => reason,
    }
}

/// Some servers count reasoning in the total alone.
fn usage(counts: &Value) -> Option<Usage> {
    let mut usage = USAGE.read(counts)?;
    let total = counts["total_tokens"].as_u64().unwrap_or(0);
    usage.output_tokens = usage.output_tokens.max(total.saturating_sub(usage.input_tokens));
    Some(usage)
}

fn stop(reason: &str, has_calls: bool) -> Stop {
    match reason {
        // A call that `tool_choice` forced ends with `stop`. Compatible servers use the rest.
        "stop" | "tool_calls" | "tool_call" | "eos" | "eos_token" => Stop::Complete,
        "function_call" if has_calls => Stop::Complete,
        // Neither of these shows that a call is whole.
        "" | "stop_sequence" if !has_calls => Stop::Complete,
        "refusal" | "content_filter" => Stop::Refused,
        _ => Stop::CutShort,
    }
}
