//! OpenAI Responses.

use serde_json::{Value, json};

use super::calls::CallFields;
use super::images::ImageLimits;
use super::json::{is_blank, items, of_type, said, text};
use super::openai_chat::IMAGE_LIMITS;
use super::parts::{Part, ShownResult, content, text_and_images};
use super::request::{Request, ToolChoice, object, tools};
use super::usage::UsageFields;
use super::wire::{Reading, Stop, Wire};
use crate::adapters::search::{NATIVE_SEARCH, SEARCH_LEAD};
use crate::{DynTool, ToolCall};

const CALLS: CallFields = CallFields {
    list: None,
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

    fn calls(&self) -> &'static CallFields {
        &CALLS
    }

    fn image_limits(&self) -> ImageLimits {
        IMAGE_LIMITS
    }

    fn user_message(&self, parts: &[Part<'_>]) -> Value {
        json!({"role": "user", "content": content(parts, content_part)})
    }

    /// The API refuses reasoning that it cannot look up, and either of a reasoning item and the item
    /// that it led to without the other.
    fn sendable(&self, turn: Vec<Value>, is_stored: bool) -> Vec<Value> {
        let (mut kept, mut has_lost_reasoning) = (Vec::new(), false);
        for mut item in turn {
            if is_reasoning(&item) {
                let is_whole =
                    !is_blank(&item["encrypted_content"]) || !items(&item["content"]).is_empty();
                has_lost_reasoning = !is_whole && !is_stored;
                kept.extend((!has_lost_reasoning).then_some(item));
            } else if !is_blank_message(&item) || kept.last().is_some_and(is_reasoning) {
                if let Some(fields) = item.as_object_mut().filter(|_| has_lost_reasoning) {
                    // The id is what ties an item to its reasoning.
                    fields.retain(|key, _| key != "id");
                }
                kept.push(item);
            }
        }
        while kept.pop_if(|item| is_reasoning(item) || is_blank_message(item)).is_some() {}
        kept
    }

    fn drop_bound_reasoning(&self, turn: &mut Vec<Value>) {
        let emptied = |item| if is_reasoning(&item) { json!({"type": "reasoning"}) } else { item };
        *turn = self.sendable(turn.drain(..).map(emptied).collect(), false);
    }

    fn request(&self, request: Request<'_>) -> Value {
        // OpenAI's models without reasoning refuse a request for it.
        let may_reason = !["gpt-3", "gpt-4", "-chat"].iter().any(|it| request.model.contains(it));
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
            // OpenAI would keep each reply for 30 days. The reasoning travels in the history instead.
            ("store", Some(false.into())),
            ("include", may_reason.then(|| json!(["reasoning.encrypted_content"]))),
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
        let messages = || of_type(&output, "message");
        let refusals = || messages().flat_map(|message| of_type(&message["content"], "refusal"));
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
        let (commentary, answer): (Vec<_>, Vec<_>) =
            messages().partition(|message| calls.is_empty() && message["phase"] == "commentary");
        Ok(Reading {
            messages: items(&output).to_vec(),
            text: paragraphs(&answer),
            commentary: paragraphs(&commentary),
            calls,
            stop,
            reason: reason.into(),
            usage: USAGE.read(&response["usage"]),
            continuation_token: None,
        })
    }

    fn results(&self, results: &[ShownResult<'_>]) -> Vec<Value> {
        // The output of a search has no place for text, and would only say that nothing was found.
        let failed_searches = results.iter().filter(|it| it.name == NATIVE_SEARCH && it.is_error);
        let failures = failed_searches.map(|search| {
            let (reason, _) = text_and_images(&search.parts);
            self.user_message(&[Part::Text(format!("The search {} failed: {reason}", search.id))])
        });
        results.iter().map(output_item).chain(failures).collect()
    }
}

fn is_reasoning(item: &Value) -> bool {
    item["type"] == "reasoning"
}

fn is_blank_message(item: &Value) -> bool {
    item["type"] == "message" && paragraphs(&[item]).trim().is_empty()
}

fn paragraphs(messages: &[&Value]) -> String {
    let texts = messages.iter().flat_map(|message| {
        let refusals = of_type(&message["content"], "refusal").map(|part| text(&part["refusal"]));
        [said(&message["content"], "output_text"), refusals.collect()]
    });
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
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

fn search_output(result: &ShownResult<'_>) -> Value {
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
    json!({
        "type": "tool_search_output",
        "call_id": result.id,
        "execution": "client",
        "status": "completed",
        "tools": result.found.iter().map(function).collect::<Value>(),
    })
}

fn output_item(result: &ShownResult<'_>) -> Value {
    if result.name == NATIVE_SEARCH {
        return search_output(result);
    }
    let output = content(&result.parts, content_part);
    json!({"type": "function_call_output", "call_id": result.id, "output": output})
}

fn content_part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image(shown) => json!({"type": "input_image", "image_url": shown.data_url()}),
    }
}
