//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{
    IMAGE_TYPES, Reading, Stop, Wire, call, data_url, items, said, supply_ids, text,
    text_and_images,
};
use crate::{DynTool, ToolResult};

pub(super) struct OpenAiChat;

impl Wire for OpenAiChat {
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        let mut function = json!({"name": tool.name(), "description": tool.description_with_examples(), "parameters": schema});
        if strict {
            function["strict"] = true.into();
        }
        json!({"type": "function", "function": function})
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["choices"].is_array()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let choice = &response["choices"][0];
        let mut message = choice["message"].clone();
        if choice["delta"].is_object() && !message.is_object() {
            return Err("is one chunk of a stream; pass a reply that was not streamed");
        }
        let fields = message.as_object_mut().ok_or("has no `choices[0].message`; ask again")?;
        fields.entry("role").or_insert("assistant".into());
        if let Some(calls) = fields.get_mut("tool_calls") {
            supply_ids(calls, is_call, "id", response);
        }
        let calls: Vec<_> = items(&message["tool_calls"])
            .iter()
            .filter(|item| is_call(item))
            .map(|it| call(&it["id"], &it["function"]["name"], &it["function"]["arguments"]))
            .collect();
        let refusal = text(&message["refusal"]);
        let reason = if refusal.is_empty() { text(&choice["finish_reason"]) } else { "refusal" };
        let stop = match reason {
            // A call that `tool_choice` forced ends with `stop`. Compatible servers use the rest.
            "stop" | "tool_calls" | "tool_call" | "eos" | "eos_token" => Stop::Complete,
            "function_call" if !calls.is_empty() => Stop::Complete,
            // Neither of these shows that a call is whole.
            "" | "stop_sequence" if calls.is_empty() => Stop::Complete,
            "refusal" | "content_filter" => Stop::Refused,
            _ => Stop::CutShort,
        };
        // The API refuses a message that holds nothing.
        let holds = |key| !message[key].is_null() && message[key] != json!([]);
        let is_sent = ["content", "tool_calls", "refusal", "audio"].into_iter().any(holds);
        Ok(Reading {
            text: said(&message["content"], "text") + refusal,
            reason: reason.into(),
            messages: Vec::from_iter(is_sent.then_some(message)),
            calls,
            stop,
        })
    }

    /// A tool message holds only text, and nothing may come between tool messages. So the images
    /// follow in one user message.
    fn results(&self, results: &[&ToolResult]) -> Vec<Value> {
        let (mut messages, mut parts) = (Vec::new(), Vec::new());
        for result in results {
            let (mut text, images) = text_and_images(&super::parts(result, IMAGE_TYPES));
            if !images.is_empty() {
                text.push_str(if text.is_empty() { "" } else { "\n" });
                text.push_str("[the images of this result follow in the next user message]");
                let label = format!("Images from the call {} to {}:", result.id(), result.name());
                parts.push(json!({"type": "text", "text": label}));
            }
            for image in images {
                parts.push(json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
            }
            messages.push(json!({"role": "tool", "tool_call_id": result.id(), "content": text}));
        }
        if !parts.is_empty() {
            messages.push(json!({"role": "user", "content": parts}));
        }
        messages
    }
}

fn is_call(item: &Value) -> bool {
    item["function"].is_object()
}
