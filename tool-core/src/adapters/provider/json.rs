//! Reads a reply without trusting its shape.

use serde_json::Value;

/// The text of a message's content, which may be a string or a list of parts.
pub(crate) fn said(content: &Value, kind: &str) -> String {
    match content {
        Value::String(said) => said.clone(),
        parts => of_type(parts, kind).map(|part| text(&part["text"])).collect(),
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn is_blank(value: &Value) -> bool {
    text(value).trim().is_empty()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an array that have this `type`.
pub(crate) fn of_type<'a>(array: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(array).iter().filter(move |item| item["type"] == kind)
}
