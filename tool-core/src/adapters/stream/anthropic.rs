//! The events of Anthropic Messages.

use std::collections::HashMap;

use serde_json::Value;

use super::arguments::Arguments;
use super::assembler::Assembler;
use super::json::{Fields, append_items, append_text, fields, overwrite, size_of_fields, take};
use super::live::Live;
use crate::adapters::provider::json::text;

#[derive(Default)]
pub(super) struct AnthropicStream {
    message: Fields,
    usage: Fields,
    /// `None` for a block that the server took back.
    blocks: Vec<Option<Block>>,
    /// Where the latest block of each `index` stands in `blocks`.
    positions: HashMap<Option<u64>, usize>,
    has_stopped: bool,
}

struct Block {
    fields: Fields,
    input_json: Arguments,
    /// The number of a call to one of the host's tools.
    call: Option<usize>,
}

impl Assembler for AnthropicStream {
    fn recognizes(&self, event: &Value) -> bool {
        matches!(text(&event["type"]), "message_start" | "content_block_start" | "message_delta")
    }

    fn add(&mut self, mut event: Value, live: &mut Live) {
        let index = event["index"].as_u64();
        let slot = self.positions.get(&index).and_then(|&position| self.blocks.get_mut(position));
        match (text(&take(&mut event, "type")), slot) {
            ("message_start", _) => {
                // A gateway that tries another provider begins again.
                let mut message = take(&mut event, "message");
                let usage = fields(take(&mut message, "usage"));
                *self = Self { message: fields(message), usage, ..Self::default() };
            }
            ("content_block_start", _) => {
                let block = take(&mut event, "content_block");
                live.text(text(&block["text"]));
                let call =
                    (block["type"] == "tool_use").then(|| live.start_call(text(&block["name"])));
                self.positions.insert(index, self.blocks.len());
                self.blocks.push(Some(Block {
                    fields: fields(block),
                    input_json: Arguments::default(),
                    call,
                }));
            }
            ("content_block_delta", Some(Some(block))) => {
                block.add(take(&mut event, "delta"), live);
            }
            ("content_block_stop", Some(slot)) if event["incomplete"] == true => *slot = None,
            ("message_delta", _) => {
                overwrite(&mut self.message, fields(take(&mut event, "delta")));
                overwrite(&mut self.usage, fields(take(&mut event, "usage")));
            }
            ("message_stop", _) => self.has_stopped = true,
            _ => {}
        }
    }

    fn size(&self) -> usize {
        let blocks = self
            .blocks
            .iter()
            .flatten()
            .map(|block| size_of_fields(&block.fields) + block.input_json.len());
        size_of_val(&self.blocks[..])
            + size_of_fields(&self.message)
            + size_of_fields(&self.usage)
            + blocks.sum::<usize>()
    }

    fn finish(self: Box<Self>, _is_done: bool) -> Option<Value> {
        let Self { mut message, usage, blocks, has_stopped, .. } = *self;
        message.insert("content".into(), blocks.into_iter().flatten().map(Block::finish).collect());
        message.insert("usage".into(), usage.into());
        message.entry("stop_reason").or_insert(Value::Null);
        has_stopped.then(|| message.into())
    }
}

impl Block {
    fn add(&mut self, mut delta: Value, live: &mut Live) {
        match text(&take(&mut delta, "type")) {
            "text_delta" => {
                append_text(&mut self.fields, "text", text(&delta["text"]));
                live.text(text(&delta["text"]));
            }
            "thinking_delta" => {
                append_text(&mut self.fields, "thinking", text(&delta["thinking"]));
                live.reasoning(text(&delta["thinking"]));
            }
            "input_json_delta" => {
                let more = text(&delta["partial_json"]);
                let is_new = self.input_json.push(more);
                self.call.filter(|_| is_new).inspect(|&call| live.arguments(call, more));
            }
            "citations_delta" => {
                append_items(&mut self.fields, "citations", vec![take(&mut delta, "citation")]);
            }
            "signature_delta" | "compaction_delta" => {
                overwrite(&mut self.fields, fields(delta));
            }
            _ => {}
        }
    }

    /// Input that is no JSON stays text, for the registry to explain to the model.
    fn finish(mut self) -> Value {
        let json = self.input_json.finish();
        if !json.trim().is_empty() {
            let input = serde_json::from_str(&json).unwrap_or_else(|_| json.into());
            self.fields.insert("input".into(), input);
        }
        self.fields.into()
    }
}
