//! Anthropic Messages.

use serde_json::{Value, json};

use super::calls::CallFields;
use super::images::ImageLimits;
use super::json::{is_blank, said, text};
use super::parts::{Part, ShownResult, content};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::DynTool;

/// The API requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 16_384;

const CALLS: CallFields = CallFields {
    list: Some("content"),
    of_item: |block| (block["type"] == "tool_use").then(|| block.as_object_mut())?,
    id: "id",
    needs_id: true,
    nested_in: None,
    arguments: "input",
    needs_arguments: true,
    arguments_are_text: false,
};

const USAGE: UsageFields = UsageFields {
    input: &["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"],
    cached_input: &["/cache_read_input_tokens"],
    output: &["/output_tokens"],
    reasoning: &["/output_tokens_details/thinking_tokens"],
};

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

    /// The API keeps a marked definition from the model until a result refers to it.
    fn native_search(
        &self,
        search: &DynTool,
        findable: &mut dyn Iterator<Item = Value>,
    ) -> Option<Vec<Value>> {
        let mut definitions =
            vec![self.definition(search, search.schema().as_value().clone(), false)];
        definitions.extend(findable.map(|mut definition| {
            definition["defer_loading"] = true.into();
            definition
        }));
        Some(definitions)
    }

    fn calls(&self) -> &'static CallFields {
        &CALLS
    }

    fn image_limits(&self) -> ImageLimits {
        ImageLimits { takes: |_| true, image_bytes: 5 << 20, request_bytes: 32_000_000 }
    }

    fn user_message(&self, parts: &[Part<'_>]) -> Value {
        json!({"role": "user", "content": content(parts, block)})
    }

    /// The API refuses blank text, a message that ends in thinking, and one without content.
    fn sendable(&self, mut turn: Vec<Value>, _is_stored: bool) -> Vec<Value> {
        turn.retain_mut(|message| {
            let Some(blocks) = blocks(message) else { return true };
            blocks.retain(|block| block["type"] != "text" || !is_blank(&block["text"]));
            while blocks.pop_if(|block| is_thinking(block)).is_some() {}
            !blocks.is_empty()
        });
        turn
    }

    fn drop_bound_reasoning(&self, turn: &mut Vec<Value>) {
        for blocks in turn.iter_mut().filter_map(blocks) {
            blocks.retain(|block| !is_thinking(block));
        }
    }

    fn request(&self, request: Request<'_>) -> Value {
        let tool_choice = match request.tool_choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some(json!({"type": "none"})),
            ToolChoice::Any => Some(json!({"type": "any"})),
            ToolChoice::Tool(name) => Some(json!({"type": "tool", "name": name})),
        };
        object([
            ("model", Some(request.model.into())),
            ("max_tokens", Some(request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).into())),
            ("system", request.system.map(Value::from)),
            ("tools", tools(request.tools)),
            ("tool_choice", tool_choice),
            ("messages", Some(request.history.into())),
            // At the top, the marker moves on with the history and leaves the messages as they are.
            ("cache_control", request.caches.then(|| json!({"type": "ephemeral"}))),
            ("stream", request.streams.then_some(true.into())),
        ])
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["content"].is_array()
            && (response.get("stop_reason").is_some() || response["type"] == "message")
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let (mut blocks, reason) = (response["content"].clone(), text(&response["stop_reason"]));
        let calls = CALLS.extract(&mut blocks, response);
        let stop = match reason {
            "end_turn" | "tool_use" => Stop::Complete,
            // A stop sequence can strike in the middle of a call.
            "stop_sequence" if calls.is_empty() => Stop::Complete,
            "pause_turn" => Stop::Paused,
            "refusal" => Stop::Refused,
            _ => Stop::CutShort,
        };
        Ok(Reading {
            messages: vec![json!({"role": "assistant", "content": blocks})],
            text: said(&blocks, "text"),
            commentary: String::new(),
            calls,
            stop,
            reason: reason.into(),
            usage: USAGE.read(&response["usage"]),
            continuation_token: None,
        })
    }

    fn results(&self, results: &[ShownResult<'_>]) -> Vec<Value> {
        vec![
            json!({"role": "user", "content": results.iter().map(result_block).collect::<Value>()}),
        ]
    }
}

fn blocks(message: &mut Value) -> Option<&mut Vec<Value>> {
    message.get_mut("content")?.as_array_mut()
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

fn result_block(result: &ShownResult<'_>) -> Value {
    let mut fields = json!({"type": "tool_result", "tool_use_id": result.id});
    fields["content"] = if result.can_refer && !result.found.is_empty() {
        // The API refuses text beside a reference.
        let reference = |tool: &Value| json!({"type": "tool_reference", "tool_name": tool["name"]});
        result.found.iter().map(reference).collect()
    } else {
        content(&result.parts, block)
    };
    if result.is_error {
        fields["is_error"] = true.into();
    }
    fields
}

fn block(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(shown) => {
            let (kind, data) = (shown.media_type, shown.image.to_base64());
            json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}})
        }
    }
}
