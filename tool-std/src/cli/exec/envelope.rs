//! Results as JSON envelopes, for `--envelope`.

use std::collections::HashMap;

use serde_json::Value;
use tool_core::{Format, ToolResult, Turn};

/// The reply to `turn`, with each result's envelope in the place of its text.
///
/// A failure's text always begins with its code. So it is swapped in the finished messages, where
/// the provider's mark of an error stays.
pub fn reply(format: Format, turn: &Turn, results: &[ToolResult]) -> Vec<Value> {
    let mut results = results.to_vec();
    let mut failures = HashMap::new();
    for result in &mut results {
        let envelope = result.envelope().to_string();
        if result.is_error() {
            failures.insert(result.text().to_owned(), envelope);
        } else {
            result.set_text(envelope);
        }
    }
    let mut messages = format.results(&results);
    for message in &mut messages {
        swap(message, &failures);
    }
    [turn.reply(&[]), messages].concat()
}

fn swap(value: &mut Value, texts: &HashMap<String, String>) {
    match value {
        Value::String(text) if let Some(other) = texts.get(text) => text.clone_from(other),
        Value::Array(items) => items.iter_mut().for_each(|item| swap(item, texts)),
        Value::Object(object) => object.values_mut().for_each(|item| swap(item, texts)),
        _ => {}
    }
}
