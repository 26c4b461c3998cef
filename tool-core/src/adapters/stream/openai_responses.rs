//! The events of OpenAI Responses.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::assembler::Assembler;
use super::json::{fields, size_of_value, take};
use super::live::Live;
use crate::adapters::provider::json::{items, text};

#[derive(Default)]
pub(super) struct ResponsesStream {
    /// The finished items, by `output_index`. Ids can change from event to event.
    items: BTreeMap<u64, Value>,
    /// The number of the call at each `output_index`.
    calls: HashMap<Option<u64>, usize>,
    /// Whether the latest message is commentary.
    is_commentary: bool,
    /// What the last event says of the whole.
    response: Option<Value>,
}

impl Assembler for ResponsesStream {
    fn recognizes(&self, event: &Value) -> bool {
        text(&event["type"]).starts_with("response.")
    }

    fn add(&mut self, mut event: Value, live: &mut Live) {
        let index = event["output_index"].as_u64();
        let kind = take(&mut event, "type");
        match text(&kind).trim_start_matches("response.") {
            "output_text.delta" if self.is_commentary => live.commentary(text(&event["delta"])),
            "output_text.delta" | "refusal.delta" => live.text(text(&event["delta"])),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                live.reasoning(text(&event["delta"]));
            }
            "output_item.added" if event["item"]["type"] == "function_call" => {
                self.calls.insert(index, live.start_call(text(&event["item"]["name"])));
            }
            "output_item.added" => self.is_commentary = event["item"]["phase"] == "commentary",
            "function_call_arguments.delta" => {
                self.calls
                    .get(&index)
                    .inspect(|&&call| live.arguments(call, text(&event["delta"])));
            }
            "output_item.done" => {
                let next = self.items.keys().next_back().map_or(0, |last| last.saturating_add(1));
                self.items.insert(index.unwrap_or(next), take(&mut event, "item"));
            }
            status @ ("completed" | "incomplete" | "failed") => {
                let mut response = fields(take(&mut event, "response"));
                response.entry("status").or_insert(status.into());
                self.response = Some(response.into());
            }
            _ => {}
        }
    }

    fn size(&self) -> usize {
        self.items.values().chain(&self.response).map(size_of_value).sum()
    }

    /// The finished items come before the last event's copy, which may be empty, and whose encrypted
    /// reasoning differs.
    fn finish(self: Box<Self>, _is_done: bool) -> Option<Value> {
        let mut response = self.response?;
        if self.items.len() >= items(&response["output"]).len() {
            response["output"] = self.items.into_values().collect();
        }
        Some(response)
    }
}
