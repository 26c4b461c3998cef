//! Anthropic Messages.

use serde_json::{Value, json};

use super::calls::CallFields;
use super::json::{items, said, text};
use super::parts::{IMAGE_TYPES, Part, Presentation, parts};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::{DynTool, ToolOutput, ToolResult};

/// The API requires a limit.
const DEFAULT_MAX_TOKENS: u32 = 16_384;

const CALLS: CallFields = CallFields {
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
        // The API refuses a message without content.
        let message =
            (!items(&blocks).is_empty()).then(|| json!({"role": "assistant", "content": blocks}));
        Ok(Reading {
            messages: Vec::from_iter(message),
            text: said(&blocks, "text"),
            calls,
            stop,
            reason: reason.into(),
            usage: USAGE.read(&response["usage"]),
            continuation_token: None,
        })
    }

    fn results(&self, results: &[&ToolResult], presentation: Presentation) -> Vec<Value> {
        let blocks: Value =
            results.iter().map(|result| result_block(result, presentation)).collect();
        vec![json!({"role": "user", "content": blocks})]
    }
}

fn result_block(result: &ToolResult, presentation: Presentation) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": result.id()});
    let found = result.outcome().map(ToolOutput::tools_to_load).unwrap_or_default();
    if presentation.references && !found.is_empty() {
        // The API refuses text beside a reference.
        let reference = |tool: &Value| json!({"type": "tool_reference", "tool_name": tool["name"]});
        block["content"] = found.iter().map(reference).collect();
        return block;
    }
    block["content"] = match parts(result, IMAGE_TYPES, presentation).as_slice() {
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
