//! From the text of the arguments to a JSON value, or to the reason why it is none.

use std::collections::HashSet;

use memchr::memchr3_iter;
use serde::Deserialize;
use serde_json::Value;

use crate::tool::wording::clip;

/// More values than a model writes in one reply. Parsed, they take some tens of megabytes.
pub(super) const MAX_REPAIRED_VALUES: usize = 100_000;

/// Whether JSON text has too many values to be repaired.
#[inline]
pub(super) fn is_huge(text: &str) -> bool {
    // The first count is quick and takes in the strings too, so it clears most long texts.
    text.len() > MAX_REPAIRED_VALUES
        && memchr3_iter(b',', b'[', b'{', text.as_bytes()).nth(MAX_REPAIRED_VALUES).is_some()
        && structure(text).filter(|byte| b",[{".contains(byte)).nth(MAX_REPAIRED_VALUES).is_some()
}

/// The bytes of JSON text that are outside its strings.
fn structure(text: &str) -> impl Iterator<Item = u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    text.bytes().filter(move |&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = in_string && byte == b'\\' && !is_escaped;
        !in_string
    })
}

/// Parses JSON of at most `max_depth` levels. Broken JSON is explained and never completed.
pub(super) fn parse(text: &str, max_depth: usize) -> Result<Value, String> {
    let keys_written = scan(text, max_depth)?;
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let value = Value::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    let value = value.map_err(|error| explain(text, &error))?;
    // A parsed object keeps the last of two equal keys, and which one was meant is anyone's guess.
    if count_keys(&value) < keys_written {
        let key =
            repeated_key(text).map_or("a key".into(), |key| format!("the key `{}`", clip(key)));
        return Err(format!("an object has {key} twice; give each key once"));
    }
    Ok(value)
}

/// Parses arguments that have passed the check.
pub(crate) fn parse_checked(json: &str) -> Value {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser).unwrap_or_default()
}

fn count_keys(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_keys).sum(),
        Value::Object(object) => object.len() + object.values().map(count_keys).sum::<usize>(),
        _ => 0,
    }
}

/// The first key that an object in valid JSON spells the same way twice.
fn repeated_key(text: &str) -> Option<&str> {
    let (mut objects, mut last_string, mut open_quote) = (Vec::new(), "", None);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, open_quote) {
            (b'\\', Some(_)) => _ = bytes.next(),
            (b'"', Some(start)) => (last_string, open_quote) = (&text[start..at], None),
            (b'"', None) => open_quote = Some(at + 1),
            (b'{', None) => objects.push(HashSet::new()),
            (b'}', None) => _ = objects.pop(),
            (b':', None) if !objects.last_mut()?.insert(last_string) => return Some(last_string),
            _ => {}
        }
    }
    None
}

/// Counts the keys in JSON text, and refuses it if it is nested too deeply.
pub(super) fn scan(text: &str, max_depth: usize) -> Result<usize, String> {
    let (mut keys, mut depth) = (0, 0_usize);
    for byte in structure(text) {
        match byte {
            b':' => keys += 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > max_depth {
            return Err(format!(
                "the arguments are nested deeper than the limit of {max_depth} levels; send a flatter value"
            ));
        }
    }
    Ok(keys)
}

/// What stands inside a Markdown code fence, if the text is one and nothing else.
pub(super) fn unfence(text: &str) -> Option<&str> {
    let inside = text.trim().strip_prefix("```")?.strip_suffix("```")?;
    // A word with nothing after it is what the fence holds, and not the name of a language.
    let code = inside.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    Some(if code.is_empty() { inside } else { code })
}

/// Serde's message without the line and column.
pub(super) fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&position).unwrap_or(&message).to_owned()
}

pub(super) fn explain(text: &str, error: &serde_json::Error) -> String {
    if text.trim().is_empty() {
        return "the arguments are empty; send one JSON object, which may be `{}`".into();
    }
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let near =
        &text[text.ceil_char_boundary(at.saturating_sub(30))..text.floor_char_boundary(at + 20)];
    let place = format!("at line {} column {}, near `{near}`", error.line(), error.column());
    match reason(error).as_str() {
        _ if error.is_eof() => format!(
            "the arguments are cut off: the JSON ends unfinished {place}. Send the whole object again"
        ),
        "trailing characters" if text[at..].starts_with('{') => {
            format!("two JSON objects are run together {place}. Send one object for each call")
        }
        "trailing characters" => format!("text follows the JSON {place}. Send the object alone"),
        reason => format!(
            "the arguments are not valid JSON: {reason} {place}. Send one valid JSON object"
        ),
    }
}
