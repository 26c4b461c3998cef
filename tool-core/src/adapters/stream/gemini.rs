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
    /// The parts up to the latest `continuationToken`. If the stream breaks, the others come again.
    settled: Vec<Value>,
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
        if candidate["continuationToken"].is_string() {
            self.settle();
        }
        overwrite(&mut self.candidate, fields(candidate));
    }

    fn size(&self) -> usize {
        size_of_fields(&self.response)
            + size_of_fields(&self.candidate)
            + self.settled.iter().chain(&self.parts).map(size_of_value).sum::<usize>()
    }

    fn checkpoint(&self) -> Option<Value> {
        let is_open =
            self.candidate.get("finishReason").is_none_or(|reason| reason == "CONTINUATION");
        self.candidate.get("continuationToken").filter(|_| is_open && !self.is_blocked())?;
        let mut candidate = self.candidate.clone();
        candidate.insert("finishReason".into(), "CONTINUATION".into());
        Some(body(self.response.clone(), candidate, self.settled.clone()))
    }

    fn finish(mut self: Box<Self>, _is_done: bool) -> Option<Value> {
        self.settle();
        let has_ended = self.is_blocked() || self.candidate.contains_key("finishReason");
        has_ended.then(|| body(self.response, self.candidate, self.settled))
    }
}

impl GeminiStream {
    fn settle(&mut self) {
        self.parts.drain(..).for_each(|part| push_part(&mut self.settled, part));
    }

    fn is_blocked(&self) -> bool {
        self.response
            .get("promptFeedback")
            .is_some_and(|feedback| feedback["blockReason"].is_string())
    }
}

fn body(mut response: Fields, mut candidate: Fields, parts: Vec<Value>) -> Value {
    let mut content = json!({"role": "model"});
    content["parts"] = parts.into();
    candidate.insert("content".into(), content);
    response.insert("candidates".into(), vec![candidate].into());
    response.into()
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
