//! Anthropic Messages.

use serde_json::{Value, json};

use super::{
    IMAGE_TYPES, Part, Reading, Stop, Wire, call, items, of_type, parts, said, supply_ids, text,
};
use crate::{DynTool, ToolResult};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        let mut definition =
            json!({"name": tool.name(), "description": tool.description(), "input_schema": schema});
        if !tool.examples().is_empty() {
            definition["input_examples"] = tool.examples().into();
        }
        if strict {
            definition["strict"] = true.into();
        }
        definition
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["content"].is_array()
            && (response.get("stop_reason").is_some() || response["type"] == "message")
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let (mut blocks, reason) = (response["content"].clone(), text(&response["stop_reason"]));
        supply_ids(&mut blocks, |block| block["type"] == "tool_use", "id", response);
        let calls: Vec<_> = of_type(&blocks, "tool_use")
            .map(|block| call(&block["id"], &block["name"], &block["input"]))
            .collect();
        let stop = match reason {
            "end_turn" | "tool_use" => Stop::Complete,
            // A stop sequence can strike in the middle of a call.
            "stop_sequence" if calls.is_empty() => Stop::Complete,
            "pause_turn" => Stop::Paused,
            "refusal" => Stop::Refused,
            _ => Stop::CutShort,
        };
        // The API refuses a message without content.
        let message =
            (!items(&blocks).is_empty()).then(|| json!({"role": "assistant", "content": blocks}));
        Ok(Reading {
            messages: Vec::from_iter(message),
            text: said(&blocks, "text"),
            calls,
            stop,
            reason: reason.into(),
        })
    }

    fn results(&self, results: &[&ToolResult]) -> Vec<Value> {
        let blocks: Value = results.iter().copied().map(result_block).collect();
        vec![json!({"role": "user", "content": blocks})]
    }
}

fn result_block(result: &ToolResult) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": result.id()});
    block["content"] = match parts(result, IMAGE_TYPES).as_slice() {
        [] => "".into(),
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().filter_map(content_block).collect(),
    };
    if result.is_error() {
        block["is_error"] = true.into();
    }
    block
}

fn content_block(part: &Part<'_>) -> Option<Value> {
    match part {
        // The API refuses a blank text block.
        Part::Text(text) => {
            (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
        }
        Part::Image(image) => {
            let (kind, data) = (image.media_type(), image.to_base64());
            Some(
                json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}),
            )
        }
    }
}
