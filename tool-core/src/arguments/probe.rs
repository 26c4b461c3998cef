//! Learns how a type decodes, by showing serde small variations of the arguments.

use std::cell::Cell;
use std::fmt::Write;

use serde_json::Value;

use super::path::{Place, Step};
use super::streaming::Swallowed;

/// Decodes JSON as the tool's input. It gives the errors that the type swallowed, or else serde's message.
pub(super) type Decode<'a> = &'a dyn Fn(&str) -> Result<Vec<Swallowed>, String>;

/// A value that next to no type takes.
pub(super) const NONSENSE_VALUE: &str = "[[null]]";

pub(super) struct Probe<'a> {
    decode: Decode<'a>,
    /// Keeps the time of all probes together linear in the size of the arguments.
    bytes_left: Cell<usize>,
}

impl<'a> Probe<'a> {
    pub fn new(decode: Decode<'a>, argument_bytes: usize) -> Self {
        Self {
            decode,
            bytes_left: Cell::new(argument_bytes.saturating_mul(16).saturating_add(4 << 20)),
        }
    }

    /// Decodes `arguments` with the JSON that `replace` writes for the value at `place`. It gives
    /// `None` once the probes have used up their allowance.
    pub fn with_replacement(
        &self,
        arguments: &Value,
        place: &Place,
        replace: &dyn Fn(&Value) -> String,
    ) -> Option<Result<Vec<Swallowed>, String>> {
        if self.bytes_left.get() == 0 {
            return None;
        }
        let json = focus(arguments, &place.0, replace);
        self.bytes_left.set(self.bytes_left.get().saturating_sub(json.len()));
        Some((self.decode)(&json))
    }
}

/// `value` as JSON in which serde meets the place first, so no other mistake hides its answer.
fn focus(value: &Value, steps: &[Step], replace: &dyn Fn(&Value) -> String) -> String {
    match steps.split_first() {
        None => replace(value),
        Some((Step::Key(key), rest)) => with_first(value, key, &focus(&value[key], rest, replace)),
        Some((Step::Item(index), rest)) => format!("[{}]", focus(&value[index], rest, replace)),
        Some((Step::Position(index), rest)) => {
            let items = value.as_array().into_iter().flatten().enumerate();
            let items = items.map(|(position, item)| {
                if position == *index { focus(item, rest, replace) } else { item.to_string() }
            });
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
    }
}

/// `object` as JSON that starts with the key `first`, which has the value `json`.
pub(super) fn with_first(object: &Value, first: &str, json: &str) -> String {
    let mut text = format!("{{{}:{json}", Value::from(first));
    for (key, value) in object.as_object().into_iter().flatten().filter(|(key, _)| *key != first) {
        _ = write!(text, ",{}:{value}", Value::from(key.as_str()));
    }
    text + "}"
}
