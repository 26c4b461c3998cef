//! Helpers for the JSON data of outputs and errors.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(super) fn rewrite_strings(value: &mut Value, rewrite: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(entries) => {
            for (key, mut item) in std::mem::take(entries) {
                rewrite_strings(&mut item, rewrite);
                entries.insert(rewrite(&key), item);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Reads data that is there as `Some`, even if it is `null`.
pub(super) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
