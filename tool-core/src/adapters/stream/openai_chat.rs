//! The chunks of OpenAI Chat Completions, as its many compatible servers write them.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::arguments::{Arguments, object};
use super::assembler::Assembler;
use super::json::{
    Fields, append_items, append_text, fields, size_of_fields, size_of_value, take, take_items,
};
use super::live::Live;
use crate::adapters::provider::json::{of_type, said, text};

#[derive(Default)]
pub(super) struct ChatStream {
    /// The id of the reply, which keeps the ids that its calls are given apart from other replies'.
    id: Value,
    usage: Value,
    choices: BTreeMap<u64, Choice>,
}

#[derive(Default)]
struct Choice {
    message: Fields,
    /// `finish_reason`, and a gateway's `native_finish_reason`.
    reasons: Fields,
    reasoning_details: Vec<Fields>,
    detail_positions: HashMap<[Option<Value>; 2], usize>,
    calls: Vec<Call>,
    /// Where the latest call of each `index` stands in `calls`.
    positions: HashMap<u64, usize>,
}

struct Call {
    fields: Fields,
    function: Fields,
    arguments: Arguments,
    number: usize,
    /// Whether its first fragment held all of its arguments.
    came_whole: bool,
}

impl Assembler for ChatStream {
    fn recognizes(&self, event: &Value) -> bool {
        event["choices"].is_array()
    }

    fn add(&mut self, mut event: Value, live: &mut Live) {
        for (kept, key) in [(&mut self.id, "id"), (&mut self.usage, "usage")] {
            if !event[key].is_null() {
                *kept = take(&mut event, key);
            }
        }
        for choice in take_items(&mut event, "choices") {
            self.choices
                .entry(choice["index"].as_u64().unwrap_or(0))
                .or_default()
                .add(choice, live);
        }
    }

    fn size(&self) -> usize {
        let size = |choice: &Choice| {
            let calls = choice.calls.iter().flat_map(|call| [&call.fields, &call.function]);
            let all =
                calls.chain(&choice.reasoning_details).chain([&choice.message, &choice.reasons]);
            let arguments = choice.calls.iter().map(|call| call.arguments.len());
            size_of::<Choice>() + all.map(size_of_fields).chain(arguments).sum::<usize>()
        };
        size_of_value(&self.usage) + self.choices.values().map(size).sum::<usize>()
    }

    fn finish(self: Box<Self>, is_done: bool) -> Option<Value> {
        let has_ended =
            is_done || self.choices.values().next_back()?.reasons.contains_key("finish_reason");
        let choices: Value = self.choices.into_values().map(Choice::finish).collect();
        let mut body = json!({"id": self.id, "usage": self.usage});
        body["choices"] = choices;
        has_ended.then_some(body)
    }
}

impl Choice {
    fn add(&mut self, mut choice: Value, live: &mut Live) {
        for key in ["finish_reason", "native_finish_reason"] {
            // Some servers end twice, and a later plain ending must not hide an earlier limit.
            let is_plain = matches!(text(&choice[key]), "stop" | "tool_calls");
            if !(text(&choice[key]).is_empty() || (is_plain && self.reasons.contains_key(key))) {
                self.reasons.insert(key.into(), take(&mut choice, key));
            }
        }
        let mut delta = take(&mut choice, "delta");
        show(&delta, live);
        for fragment in take_items(&mut delta, "tool_calls") {
            self.add_to_call(fragment, live);
        }
        for detail in take_items(&mut delta, "reasoning_details") {
            self.add_reasoning_detail(fields(detail));
        }
        for (key, value) in fields(delta) {
            match (key.as_str(), value) {
                ("content", content) => self.add_content(content),
                ("refusal" | "reasoning" | "reasoning_content", Value::String(more)) => {
                    append_text(&mut self.message, &key, &more);
                }
                (_, Value::Array(items)) => append_items(&mut self.message, &key, items),
                (_, value) => set_once(&mut self.message, key, value),
            }
        }
    }

    /// Mistral mixes plain text with lists of parts.
    fn add_content(&mut self, more: Value) {
        let as_part =
            |text: String| (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
        match (self.message.get_mut("content"), more) {
            (Some(Value::Array(parts)), Value::String(more)) => parts.extend(as_part(more)),
            (_, Value::String(more)) => append_text(&mut self.message, "content", &more),
            (Some(Value::String(so_far)), Value::Array(more)) => {
                let parts = as_part(std::mem::take(so_far)).into_iter().chain(more).collect();
                self.message.insert("content".into(), parts);
            }
            (_, Value::Array(more)) => append_items(&mut self.message, "content", more),
            _ => {}
        }
    }

    fn add_to_call(&mut self, mut fragment: Value, live: &mut Live) {
        let (index, mut function) =
            (take(&mut fragment, "index").as_u64(), take(&mut fragment, "function"));
        let latest = match index {
            Some(index) => self.positions.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        };
        let arguments = match take(&mut function, "arguments") {
            Value::String(more) => more,
            Value::Null => String::new(),
            whole => whole.to_string(),
        };
        let (id, name) = (text(&fragment["id"]), text(&function["name"]));
        let continued =
            latest.filter(|&position| !self.calls[position].is_other_than(id, name, &arguments));
        let position = continued.unwrap_or_else(|| {
            self.calls.push(Call {
                fields: Fields::new(),
                function: Fields::new(),
                arguments: Arguments::default(),
                number: live.start_call(name),
                came_whole: object(&arguments).is_some(),
            });
            self.calls.len() - 1
        });
        self.positions.extend(index.map(|index| (index, position)));
        let call = &mut self.calls[position];
        if call.function.get("name").is_none_or(|known| known != name) {
            append_text(&mut call.function, "name", name);
        }
        fields(fragment)
            .into_iter()
            .for_each(|(key, value)| set_once(&mut call.fields, key, value));
        fields(function)
            .into_iter()
            .for_each(|(key, value)| set_once(&mut call.function, key, value));
        if call.arguments.push(&arguments) {
            live.arguments(call.number, &arguments);
        }
    }

    /// OpenRouter's pieces of one detail have the same `index` and `type`. Encrypted ones come whole.
    fn add_reasoning_detail(&mut self, more: Fields) {
        let key = ["index", "type"].map(|key| more.get(key).cloned());
        let latest =
            self.detail_positions.get(&key).map(|&position| &mut self.reasoning_details[position]);
        let Some(latest) = latest.filter(|latest| !latest.contains_key("data")) else {
            self.detail_positions.insert(key, self.reasoning_details.len());
            return self.reasoning_details.push(more);
        };
        for (key, value) in more {
            match (key.as_str(), value) {
                ("text" | "summary", Value::String(more)) => append_text(latest, &key, &more),
                (_, value) => set_once(latest, key, value),
            }
        }
    }

    fn finish(self) -> Value {
        let Self { mut message, mut reasons, reasoning_details, calls, .. } = self;
        message.entry("content").or_insert(Value::Null);
        if !reasoning_details.is_empty() {
            message.insert("reasoning_details".into(), reasoning_details.into());
        }
        if !calls.is_empty() {
            message.insert("tool_calls".into(), calls.into_iter().map(Call::finish).collect());
        }
        reasons.insert("message".into(), message.into());
        reasons.into()
    }
}

impl Call {
    /// Whether a fragment begins another call. Servers reuse an index, repeat the name, and change the
    /// id within one call, so none of these tells alone.
    fn is_other_than(&self, id: &str, name: &str, arguments: &str) -> bool {
        let differs = |known: Option<&Value>, given: &str| {
            !given.is_empty() && known.is_some_and(|known| known != given)
        };
        let has_other_name = self.arguments.len() > 0 && differs(self.function.get("name"), name);
        // Where calls have no ids, the same one twice is two calls.
        let is_repeat =
            || self.fields.contains_key("id") && self.arguments.are_repeated_by(arguments);
        let has_other_arguments = self.came_whole && arguments.starts_with('{') && !is_repeat();
        !name.is_empty()
            && (differs(self.fields.get("id"), id) || has_other_name || has_other_arguments)
    }

    fn finish(mut self) -> Value {
        self.fields.entry("type").or_insert("function".into());
        self.function.insert("arguments".into(), self.arguments.finish().into());
        self.fields.insert("function".into(), self.function.into());
        self.fields.into()
    }
}

fn show(delta: &Value, live: &mut Live) {
    // Some servers send the reasoning under both names.
    let reasoning = ["reasoning_content", "reasoning"].map(|key| text(&delta[key]));
    live.reasoning(reasoning.into_iter().find(|text| !text.is_empty()).unwrap_or_default());
    for part in of_type(&delta["content"], "thinking") {
        live.reasoning(&said(&part["thinking"], "text"));
    }
    live.text(&said(&delta["content"], "text"));
    live.text(text(&delta["refusal"]));
}

/// Sets a field that has no value yet. Servers repeat such fields, or send them blank.
fn set_once(fields: &mut Fields, key: String, value: Value) {
    let is_blank = |value: &Value| value.is_null() || *value == "";
    if !is_blank(&value) && fields.get(&key).is_none_or(is_blank) {
        fields.insert(key, value);
    }
}
