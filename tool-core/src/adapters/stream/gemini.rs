//! The events of Gemini `streamGenerateContent`.

use serde_json::{Value, json};

use super::assembler::Assembler;
use super::json::{Fields, fields, overwrite, size_of_fields, size_of_value, take, take_items};
use super::live::Live;
use crate::adapters::provider::gemini::push_part;
use crate::adapters::provider::json::text;

#[derive(Default)]
pub(super) struct GeminiStream {
    response: Fields,
    candidate: Fields,
    parts: Vec<Value>,
}

impl Assembler for GeminiStream {
    fn recognizes(&self, event: &Value) -> bool {
        ["candidates", "promptFeedback", "usageMetadata"].iter().any(|key| !event[key].is_null())
    }

    fn add(&mut self, mut event: Value, live: &mut Live) {
        let mut candidates = take_items(&mut event, "candidates").into_iter();
        overwrite(&mut self.response, fields(event));
        let Some(mut candidate) =
            candidates.find(|candidate| candidate["index"].as_u64().unwrap_or(0) == 0)
        else {
            return;
        };
        for part in take_items(&mut take(&mut candidate, "content"), "parts") {
            if part["text"] != "" {
                // `STOP` can come early, and then does not mark the end.
                self.candidate.remove("finishReason");
            }
            show(&part, live);
            push_part(&mut self.parts, part);
        }
        overwrite(&mut self.candidate, fields(candidate));
    }

    fn size(&self) -> usize {
        size_of_fields(&self.response)
            + size_of_fields(&self.candidate)
            + self.parts.iter().map(size_of_value).sum::<usize>()
    }

    fn finish(self: Box<Self>, _is_done: bool) -> Option<Value> {
        let Self { mut response, mut candidate, parts } = *self;
        let is_blocked = response
            .get("promptFeedback")
            .is_some_and(|feedback| feedback["blockReason"].is_string());
        let has_ended = is_blocked || candidate.contains_key("finishReason");
        let mut content = json!({"role": "model"});
        content["parts"] = parts.into();
        candidate.insert("content".into(), content);
        response.insert("candidates".into(), vec![candidate].into());
        has_ended.then(|| response.into())
    }
}

fn show(part: &Value, live: &mut Live) {
    let call = &part["functionCall"];
    if call.is_object() {
        let number = live.start_call(text(&call["name"]));
        live.arguments(number, &call.get("args").map_or("{}".into(), Value::to_string));
    } else if part["thought"] == true {
        live.reasoning(text(&part["text"]));
    } else {
        live.text(text(&part["text"]));
    }
}
