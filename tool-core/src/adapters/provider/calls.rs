//! Takes the calls out of a model's turn, and makes them such that servers take them back.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value, json};

use super::json::text;
use crate::ToolCall;

/// How one API spells a call.
pub(super) struct CallFields {
    /// The field of a message that lists its items, unless each message is one item.
    pub list: Option<&'static str>,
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
    /// The calls among `items`, as the model made them. One that has no id of its own in the turn is
    /// given one, by which its result can name it.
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
            calls.extend(self.function(call).map(|function| self.read(function).with_id(id)));
        }
        calls
    }

    /// Gives each call of `turn` an id that the request has not used, a name, and an object as its
    /// arguments, since a server refuses a history that lacks these.
    pub fn mend(&self, turn: &mut [Value], ids: &mut CallIds) {
        ids.renamed.clear();
        let items = turn.iter_mut().flat_map(|message| match self.list {
            Some(key) => message
                .get_mut(key)
                .and_then(Value::as_array_mut)
                .map_or(&mut [][..], |items| items),
            None => std::slice::from_mut(message),
        });
        for item in items {
            let is_search = item["type"] == "tool_search_call" && item["execution"] == "client";
            let call = if is_search { item.as_object_mut() } else { (self.of_item)(item) };
            let Some(call) = call else { continue };
            if let Some(Value::String(id)) = call.get_mut(self.id) {
                ids.make_distinct(id);
            }
            if let Some(function) = self.function(call).filter(|_| !is_search) {
                self.mend_function(function);
            }
        }
    }

    fn function<'a>(&self, call: &'a mut Map<String, Value>) -> Option<&'a mut Map<String, Value>> {
        match self.nested_in {
            Some(key) => call.get_mut(key)?.as_object_mut(),
            None => Some(call),
        }
    }

    /// Servers send arguments as text or as an object, in any format.
    fn read(&self, function: &Map<String, Value>) -> ToolCall {
        let name = function.get("name").map_or("", text);
        match function.get(self.arguments).unwrap_or(&Value::Null) {
            Value::Null => ToolCall::new(name, "{}"),
            Value::String(arguments) => ToolCall::new(name, arguments),
            arguments => ToolCall::from_value(name, arguments),
        }
    }

    fn mend_function(&self, function: &mut Map<String, Value>) {
        let replacement = match function.get(self.arguments).unwrap_or(&Value::Null) {
            Value::Object(_) => None,
            Value::Null => self.needs_arguments.then(|| json!({})),
            Value::String(arguments) => {
                let object = serde_json::from_str::<Value>(arguments).ok().filter(Value::is_object);
                let is_fine = self.arguments_are_text && object.is_some();
                (!is_fine).then(|| object.unwrap_or(json!({})))
            }
            _ => Some(json!({})),
        };
        if let Some(object) = replacement {
            let arguments =
                if self.arguments_are_text { object.to_string().into() } else { object };
            function.insert(self.arguments.into(), arguments);
        }
        let name = name_in_history(function.get("name").map_or("", text)).into();
        function.insert("name".into(), name);
    }
}

/// The ids of the calls in one request. Some servers count from zero in each turn.
#[derive(Default)]
pub(super) struct CallIds {
    used: HashSet<String>,
    /// The new ids of the latest turn's calls, by the ids that their results have.
    renamed: HashMap<String, String>,
}

impl CallIds {
    fn make_distinct(&mut self, id: &mut String) {
        if id.is_empty() || self.used.insert(id.clone()) {
            return;
        }
        // Mistral takes only nine letters and digits.
        let mut candidates = (self.used.len()..).map(|number| format!("call{number:05}"));
        let new = candidates.find(|new| self.used.insert(new.clone())).unwrap_or_default();
        self.renamed.insert(std::mem::replace(id, new.clone()), new);
    }

    pub fn as_sent<'a>(&'a self, id: &'a str) -> &'a str {
        self.renamed.get(id).map_or(id, String::as_str)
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
