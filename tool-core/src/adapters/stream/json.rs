//! Ways to grow and measure JSON that cannot panic, whatever shape a server sends.

use serde_json::{Map, Value};

/// About what even the smallest object takes in memory.
const OBJECT_BYTES: usize = 256;

pub(super) type Fields = Map<String, Value>;

/// The fields of an object, and none of any other value.
pub(super) fn fields(value: Value) -> Fields {
    if let Value::Object(fields) = value { fields } else { Fields::new() }
}

/// Takes a field out of an object.
pub(super) fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// Takes the items of an array out of an object.
pub(super) fn take_items(object: &mut Value, key: &str) -> Vec<Value> {
    if let Value::Array(items) = take(object, key) { items } else { Vec::new() }
}

pub(super) fn append_text(fields: &mut Fields, key: &str, text: &str) {
    match fields.get_mut(key) {
        Some(Value::String(so_far)) => so_far.push_str(text),
        _ => _ = fields.insert(key.into(), text.into()),
    }
}

pub(super) fn append_items(fields: &mut Fields, key: &str, items: Vec<Value>) {
    match fields.get_mut(key) {
        Some(Value::Array(so_far)) => so_far.extend(items),
        _ => _ = fields.insert(key.into(), items.into()),
    }
}

/// Sets each field that has a value in `newer`.
pub(super) fn overwrite(fields: &mut Fields, newer: Fields) {
    fields.extend(newer.into_iter().filter(|(_, value)| !value.is_null()));
}

pub(super) fn size_of_fields(fields: &Fields) -> usize {
    OBJECT_BYTES + fields.iter().map(|(key, value)| key.len() + size_of_value(value)).sum::<usize>()
}

pub(super) fn size_of_value(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size_of_value).sum(),
            Value::Object(fields) => size_of_fields(fields),
            _ => 0,
        }
}
