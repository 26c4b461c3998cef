//! OpenAI Responses.

use serde_json::{Value, json};

use super::{IMAGE_TYPES, Reading, Stop, Wire, call, content, data_url, items, of_type, text};
use crate::{DynTool, ToolResult};

pub(super) struct OpenAiResponses;

impl Wire for OpenAiResponses {
    /// Without `"strict": false`, the server would make the schema strict by its own rules.
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value {
        json!({
            "type": "function",
            "name": tool.name(),
            "description": tool.description(),
            "parameters": schema,
            "strict": strict,
        })
    }

    fn recognizes(&self, response: &Value) -> bool {
        response["output"].is_array()
    }

    fn read(&self, response: &Value) -> Result<Reading, &'static str> {
        let output = &response["output"];
        let calls = || of_type(output, "function_call");
        let parts = || of_type(output, "message").flat_map(|message| items(&message["content"]));
        let mut statuses = [response].into_iter().chain(calls()).map(|it| it["status"].as_str());
        let reason = response["incomplete_details"]["reason"]
            .as_str()
            .or_else(|| statuses.find_map(|status| status.filter(|it| *it != "completed")))
            .or_else(|| parts().any(|part| part["type"] == "refusal").then_some("refusal"))
            .unwrap_or("completed");
        let stop = match reason {
            "completed" => Stop::Complete,
            "refusal" | "content_filter" => Stop::Refused,
            _ => Stop::CutShort,
        };
        Ok(Reading {
            messages: items(output).to_vec(),
            text: parts().flat_map(|part| [text(&part["text"]), text(&part["refusal"])]).collect(),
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
    let (text, images) = content(result, IMAGE_TYPES);
    let mut item = json!({"type": "function_call_output", "call_id": result.id()});
    item["output"] = if images.is_empty() {
        text.into()
    } else {
        let text = (!text.is_empty()).then(|| json!({"type": "input_text", "text": text}));
        let images = images
            .into_iter()
            .map(|image| json!({"type": "input_image", "image_url": data_url(image)}));
        text.into_iter().chain(images).collect()
    };
    item
}
