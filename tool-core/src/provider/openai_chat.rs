//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{IMAGE_TYPES, Reading, Stop, Wire, call, content, data_url, items, of_type, text};
use crate::{DynTool, ToolResult};

pub(super) struct OpenAiChat;

impl Wire for OpenAiChat {
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        let mut function =
            json!({"name": tool.name(), "description": tool.description(), "parameters": schema});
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
        let message = &choice["message"];
        if !message.is_object() {
            return Err("has no `choices[0].message`; pass a reply that was not streamed");
        }
        let refusal = text(&message["refusal"]);
        let reason = if refusal.is_empty() { text(&choice["finish_reason"]) } else { "refusal" };
        let stop = match reason {
            // A call that `tool_choice` forced ends with `stop`.
            "stop" | "tool_calls" => Stop::Complete,
            "refusal" | "content_filter" => Stop::Refused,
            _ => Stop::CutShort,
        };
        let said: String = match &message["content"] {
            Value::String(said) => said.clone(),
            parts => of_type(parts, "text").map(|part| text(&part["text"])).collect(),
        };
        let calls = items(&message["tool_calls"]).iter().filter_map(|item| {
            let function = item.get("function")?;
            Some(call(&item["id"], &function["name"], &function["arguments"]))
        });
        Ok(Reading {
            messages: vec![message.clone()],
            text: said + refusal,
            calls: calls.collect(),
            stop,
            reason: reason.into(),
        })
    }

    /// A tool message holds only text, and nothing may come between tool messages. So the images
    /// follow in one user message.
    fn results(&self, results: &[&ToolResult]) -> Vec<Value> {
        let (mut messages, mut parts) = (Vec::new(), Vec::new());
        for result in results {
            let (mut text, images) = content(result, IMAGE_TYPES);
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
