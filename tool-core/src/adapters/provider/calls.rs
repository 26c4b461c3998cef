//! Takes the calls out of a model's turn, and leaves the turn such that servers take it back.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value, json};

use super::json::text;
use crate::ToolCall;

/// How one API spells a call.
pub(super) struct CallFields {
    /// The fields of an item that is a call.
    pub of_item: fn(&mut Value) -> Option<&mut Map<String, Value>>,
    pub id: &'static str,
    pub needs_id: bool,
    /// The object that holds the name and the arguments, if they do not stand beside the id.
    pub nested_in: Option<&'static str>,
    pub arguments: &'static str,
    pub needs_arguments: bool,
    pub arguments_are_text: bool,
}

impl CallFields {
    /// The calls among `items`, as the model made them. In `items`, each then has an id of its own, a
    /// name, and an object as its arguments, since a server refuses a history that lacks these.
    pub fn extract(&self, items: &mut Value, response: &Value) -> Vec<ToolCall> {
        let (mut calls, mut ids, mut seed) = (Vec::new(), HashSet::new(), None);
        for call in items.as_array_mut().into_iter().flatten().filter_map(self.of_item) {
            let mut id = call.get(self.id).map_or("", text).to_owned();
            let needs_new_id = if id.is_empty() { self.needs_id } else { !ids.insert(id.clone()) };
            if needs_new_id {
                // It comes from the whole response, and so differs from turn to turn.
                let seed = *seed.get_or_insert_with(|| hash(response));
                id = format!("call_{seed:016x}_{}", calls.len());
                call.insert(self.id.into(), id.as_str().into());
            }
            let function = match self.nested_in {
                Some(key) => call.get_mut(key).and_then(Value::as_object_mut),
                None => Some(call),
            };
            calls.extend(function.map(|function| self.take_function(function).with_id(id)));
        }
        calls
    }

    /// Servers send arguments as text or as an object, in any format.
    fn take_function(&self, function: &mut Map<String, Value>) -> ToolCall {
        let name = function.get("name").map_or("", text).to_owned();
        let sent = function.get(self.arguments).unwrap_or(&Value::Null);
        let (call, replacement) = match sent {
            Value::Object(_) => (ToolCall::from_value(&name, sent), None),
            Value::Null => (ToolCall::new(&name, "{}"), self.needs_arguments.then(|| json!({}))),
            Value::String(arguments) => {
                let object = serde_json::from_str::<Value>(arguments).ok().filter(Value::is_object);
                let is_fine = self.arguments_are_text && object.is_some();
                (ToolCall::new(&name, arguments), (!is_fine).then(|| object.unwrap_or(json!({}))))
            }
            _ => (ToolCall::from_value(&name, sent), Some(json!({}))),
        };
        if let Some(object) = replacement {
            let arguments =
                if self.arguments_are_text { object.to_string().into() } else { object };
            function.insert(self.arguments.into(), arguments);
        }
        function.insert("name".into(), name_in_history(&name).into());
        call
    }
}

/// `name`, or a stand-in if servers would refuse it.
pub(super) fn name_in_history(name: &str) -> &str {
    let is_valid =
        |character: char| character.is_ascii_alphanumeric() || "_-.:".contains(character);
    if (1..=128).contains(&name.len()) && name.chars().all(is_valid) {
        name
    } else {
        "invalid_tool_name"
    }
}

fn hash(response: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    response.hash(&mut hasher);
    hasher.finish()
}
