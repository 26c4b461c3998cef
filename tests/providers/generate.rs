//! Values in the shape of a schema. They only aim at it; `jsonschema` says which ones fit.

use serde_json::{Map, Value, json};

use crate::rules::{keys, list, optional, target};

const INTEGERS: &[i64] = &[1, 0, 2, 5, 7, 9, 10, 11, -1, 255, 256, 70_000];
const FLOATS: &[f64] = &[0.5, 2.0, 0.0, -1.25, 1e10];

/// Among them are strings that a repair would change if it ran.
const STRINGS: &[&str] = &["red", "é", "ab", "", "null", "5", "true", "[1]", "a red one"];
const FORMATTED: &[(&str, &str)] = &[
    ("date-time", "2026-03-01T10:00:00Z"),
    ("YYYY-MM-DDThh:mm:ss, without a time zone", "2026-03-01T10:00:00"),
    ("date", "2026-03-01"),
    ("uri", "urn:isbn:1"),
    ("an IPv4 or IPv6 address", "192.0.2.1"),
    ("ipv4", "192.0.2.1"),
];

/// Makes each choice by the next byte of a tape, so that proptest can shrink a failure.
pub struct Generator<'a> {
    pub root: &'a Value,
    pub tape: std::slice::Iter<'a, u8>,
}

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.tape.next().map_or(0, |byte| usize::from(*byte) % count)
    }

    fn pick<'v, T>(&mut self, choices: &'v [T]) -> &'v T {
        &choices[self.below(choices.len())]
    }

    pub fn value(&mut self, node: &Value, depth: usize) -> Value {
        if depth > 8 {
            return Value::Null;
        }
        if let Some(node) = target(self.root, node) {
            return self.value(node, depth + 1);
        }
        if let options @ [_, ..] = list(&node["anyOf"]) {
            let option = self.pick(options);
            return self.value(option, depth);
        }
        if let values @ [_, ..] = list(&node["enum"]) {
            return self.pick(values).clone();
        }
        match node["type"].as_str() {
            Some("null") => Value::Null,
            Some("boolean") => json!(self.pick(&[false, true])),
            Some("integer") => json!(self.pick(INTEGERS)),
            Some("number") => json!(self.pick(FLOATS)),
            Some("string") => self.string(node).into(),
            Some("array") => self.array(node, depth + 1),
            Some("object") => self.object(node, depth + 1),
            _ => self.pick(&[json!(1), json!("5"), json!([null]), json!({"a": null})]).clone(),
        }
    }

    fn string(&mut self, node: &Value) -> &'static str {
        let said = node["description"].as_str().unwrap_or_default();
        let is_asked = |name| node["format"] == name || said.contains(&format!("Format: {name}."));
        let formatted = FORMATTED.iter().find(|(name, _)| is_asked(*name));
        formatted.map_or_else(|| *self.pick(STRINGS), |(_, sample)| sample)
    }

    fn array(&mut self, node: &Value, depth: usize) -> Value {
        let item = |index| list(&node["prefixItems"]).get(index).unwrap_or(&node["items"]);
        (0..self.below(4)).map(|index| self.value(item(index), depth)).collect()
    }

    fn object(&mut self, node: &Value, depth: usize) -> Value {
        let mut object = Map::new();
        for key in keys(node) {
            if !optional(node).any(|it| it == key) || self.below(2) == 1 {
                object.insert(key.clone(), self.value(&node["properties"][key], depth));
            }
        }
        let patterned = node["patternProperties"].as_object().and_then(|it| it.values().next());
        if let Some(entry) =
            patterned.or(Some(&node["additionalProperties"]).filter(|it| it.is_object()))
        {
            for _ in 0..self.below(3) {
                object.insert((*self.pick(&["7", "12", "key"])).into(), self.value(entry, depth));
            }
        }
        object.into()
    }
}

/// `value` as OpenAI's strict mode has to write it, with `null` for each omitted key.
pub fn with_nulls(root: &Value, node: &Value, value: &Value) -> Option<Value> {
    if let Some(node) = target(root, node) {
        return with_nulls(root, node, value);
    }
    if let options @ [_, ..] = list(&node["anyOf"]) {
        return options.iter().find_map(|option| with_nulls(root, option, value));
    }
    match (node["type"].as_str()?, value) {
        ("array", Value::Array(items)) => {
            items.iter().map(|item| with_nulls(root, &node["items"], item)).collect()
        }
        ("object", Value::Object(object)) => {
            let entry = |key: &String| {
                Some((key.clone(), with_nulls(root, &node["properties"][key], &value[key])?))
            };
            let filled: Map<_, _> = keys(node).map(entry).collect::<Option<_>>()?;
            object.keys().all(|key| filled.contains_key(key)).then(|| filled.into())
        }
        ("null", Value::Null)
        | ("boolean", Value::Bool(_))
        | ("integer" | "number", Value::Number(_))
        | ("string", Value::String(_)) => {
            let choices = list(&node["enum"]);
            (choices.is_empty() || choices.contains(value)).then(|| value.clone())
        }
        _ => None,
    }
}

/// `value` without the keys that hold `null`.
pub fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(object) => {
            let kept = object.iter().filter(|(_, item)| !item.is_null());
            kept.map(|(key, item)| (key.clone(), without_nulls(item))).collect()
        }
        _ => value.clone(),
    }
}
