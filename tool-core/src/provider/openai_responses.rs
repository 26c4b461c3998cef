//! OpenAI Responses.

use serde_json::{Value, json};

use super::{
    IMAGE_TYPES, Part, Reading, Stop, Wire, call, data_url, items, of_type, parts, said,
    supply_ids, text,
};
use crate::{DynTool, ToolResult};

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

    fn recognizes(&self, response: &Value) -> bool {
        response["output"].is_array()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let mut output = response["output"].clone();
        supply_ids(&mut output, |item| item["type"] == "function_call", "call_id", response);
        let calls = || of_type(&output, "function_call");
        let contents = || of_type(&output, "message").map(|message| &message["content"]);
        let refusals = || contents().flat_map(|content| of_type(content, "refusal"));
        let mut statuses = [response].into_iter().chain(calls()).map(|it| it["status"].as_str());
        let reason = response["incomplete_details"]["reason"]
            .as_str()
            .or_else(|| statuses.find_map(|status| status.filter(|it| *it != "completed")))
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
            calls: calls().map(|it| call(&it["call_id"], &it["name"], &it["arguments"])).collect(),
            stop,
            reason: reason.into(),
        })
    }

    fn results(&self, results: &[&ToolResult]) -> Vec<Value> {
        results.iter().copied().map(output_item).collect()
    }
}

fn output_item(result: &ToolResult) -> Value {
    let content = |part: &Part<'_>| match part {
        Part::Text(text) => json!({"type": "input_text", "text": text}),
        Part::Image(image) => json!({"type": "input_image", "image_url": data_url(image)}),
    };
    let mut item = json!({"type": "function_call_output", "call_id": result.id()});
    item["output"] = match parts(result, IMAGE_TYPES).as_slice() {
        [] => "".into(),
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().map(content).collect(),
    };
    item
}
