//! OpenAI Responses.

use serde_json::{Value, json};

use super::calls::CallFields;
use super::json::{items, of_type, said, text};
use super::parts::{IMAGE_TYPES, Part, Presentation, data_url, parts};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::adapters::search::{NATIVE_SEARCH, SEARCH_LEAD};
use crate::{DynTool, ToolCall, ToolOutput, ToolResult};

const CALLS: CallFields = CallFields {
    of_item: |item| (item["type"] == "function_call").then(|| item.as_object_mut())?,
    id: "call_id",
    needs_id: true,
    nested_in: None,
    arguments: "arguments",
    needs_arguments: true,
    arguments_are_text: true,
};

const USAGE: UsageFields = UsageFields {
    input: &["/input_tokens"],
    cached_input: &["/input_tokens_details/cached_tokens"],
    output: &["/output_tokens"],
    reasoning: &["/output_tokens_details/reasoning_tokens"],
};

pub(super) struct OpenAiResponses;

impl Wire for OpenAiResponses {
    /// Without `"strict": false`, the server would make the schema strict by its own rules.
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        json!({
            "type": "function",
            "name": tool.name(),
            "description": tool.description_with_examples(),
            "parameters": schema,
            "strict": strict,
        })
    }

    /// The output of a search brings its own definitions, so the request needs none of `findable`.
    fn native_search(
        &self,
        search: &DynTool,
        _findable: &mut dyn Iterator<Item = Value>,
    ) -> Option<Vec<Value>> {
        Some(vec![json!({
            "type": "tool_search",
            "execution": "client",
            "description": search.description(),
            "parameters": search.schema(),
        })])
    }

    fn request(&self, request: Request<'_>) -> Value {
        let tool_choice = match request.tool_choice {
            ToolChoice::Auto => None,
            ToolChoice::None => Some("none".into()),
            ToolChoice::Any => Some("required".into()),
            ToolChoice::Tool(name) => Some(json!({"type": "function", "name": name})),
        };
        object([
            ("model", Some(request.model.into())),
            ("max_output_tokens", request.max_tokens.map(Value::from)),
            ("instructions", request.system.map(Value::from)),
            ("tools", tools(request.tools)),
            ("tool_choice", tool_choice),
            ("input", Some(request.history.into())),
            ("stream", request.streams.then_some(true.into())),
        ])
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["output"].is_array()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let mut output = response["output"].clone();
        let mut calls = searches(response);
        calls.extend(CALLS.extract(&mut output, response));
        let contents = || of_type(&output, "message").map(|message| &message["content"]);
        let refusals = || contents().flat_map(|content| of_type(content, "refusal"));
        let mut statuses = [response]
            .into_iter()
            .chain(of_type(&output, "function_call"))
            .chain(client_searches(response))
            .map(|item| item["status"].as_str());
        let reason = response["incomplete_details"]["reason"]
            .as_str()
            .or_else(|| statuses.find_map(|status| status.filter(|status| *status != "completed")))
            .or_else(|| refusals().next().map(|_| "refusal"))
            .unwrap_or("completed");
        let stop = match reason {
            "completed" => Stop::Complete,
            "refusal" | "content_filter" => Stop::Refused,
            _ => Stop::CutShort,
        };
        let paragraphs: Vec<String> = contents()
            .map(|content| said(content, "output_text"))
            .chain(refusals().map(|part| text(&part["refusal"]).into()))
            .filter(|paragraph| !paragraph.is_empty())
            .collect();
        // The API refuses a reasoning item without the item that it led to.
        let last = items(&output).iter().rposition(|item| item["type"] != "reasoning");
        Ok(Reading {
            messages: items(&output)[..last.map_or(0, |index| index + 1)].to_vec(),
            text: paragraphs.join("\n\n"),
            calls,
            stop,
            reason: reason.into(),
            usage: USAGE.read(&response["usage"]),
            continuation_token: None,
        })
    }

    fn results(&self, results: &[&ToolResult], presentation: Presentation) -> Vec<Value> {
        results.iter().map(|result| output_item(result, presentation)).collect()
    }
}

/// The items that ask for our search. A host that has defined a search of its own answers those itself.
fn client_searches(response: &Value) -> impl Iterator<Item = &Value> {
    let is_ours = of_type(&response["tools"], "tool_search")
        .all(|search| text(&search["description"]).starts_with(SEARCH_LEAD));
    of_type(&response["output"], "tool_search_call")
        .filter(move |item| is_ours && item["execution"] == "client")
}

fn searches(response: &Value) -> Vec<ToolCall> {
    let call = |item: &Value| {
        let arguments = &item["arguments"];
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        ToolCall::new(NATIVE_SEARCH, arguments).with_id(text(&item["call_id"]))
    };
    client_searches(response).map(call).collect()
}

/// The item has no place for text, so a search that failed has found nothing.
fn search_output(result: &ToolResult) -> Value {
    let function = |tool: &Value| {
        json!({
            "type": "function",
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["input_schema"],
            "strict": false,
            "defer_loading": true,
        })
    };
    let found = result.outcome().map(ToolOutput::tools_to_load).unwrap_or_default();
    json!({
        "type": "tool_search_output",
        "call_id": result.id(),
        "execution": "client",
        "status": "completed",
        "tools": found.iter().map(function).collect::<Value>(),
    })
}

fn output_item(result: &ToolResult, presentation: Presentation) -> Value {
    if result.name() == NATIVE_SEARCH {
        return search_output(result);
    }
    let content = |part: &Part<'_>| match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image(image) => json!({"type": "input_image", "image_url": data_url(image)}),
    };
    let mut item = json!({"type": "function_call_output", "call_id": result.id()});
    item["output"] = match parts(result, IMAGE_TYPES, presentation).as_slice() {
        [] => "".into(),
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().map(content).collect(),
    };
    item
}
