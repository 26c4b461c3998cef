//! Keywords in words, for a form of the schema that cannot carry them.

use serde_json::Value;

use super::node::{Node, append_description};

/// Moves each keyword that is not `carried` into the description.
pub(crate) fn keep_only(node: &mut Node, carried: impl Fn(&str, &Value) -> bool) {
    let mut moved = Node::new();
    node.retain(|keyword, value| {
        let kept = carried(keyword, value);
        if !kept {
            moved.insert(keyword.clone(), value.take());
        }
        kept
    });
    if let Some(words) = in_words(&moved) {
        append_description(node, &words);
    }
}

/// The sentences that tell a model what `keywords` ask; `None` if they ask nothing.
fn in_words(keywords: &Node) -> Option<String> {
    let counts = [
        ("minimum", "maximum", ""),
        ("minLength", "maxLength", " character"),
        ("minItems", "maxItems", " item"),
        ("minProperties", "maxProperties", " key"),
    ];
    let ranges = counts.map(|(min, max, unit)| range(keywords.get(min), keywords.get(max), unit));
    let others = keywords.iter().map(|(keyword, value)| sentence(keyword, value));
    let sentences: Vec<String> = ranges.into_iter().chain(others).flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn range(min: Option<&Value>, max: Option<&Value>, unit: &str) -> Option<String> {
    let (words, last) = match (min, max) {
        (Some(min), Some(max)) if min == max => ("Exactly".into(), max),
        (Some(min), Some(max)) => (format!("From {min} to"), max),
        (Some(min), None) => ("At least".into(), min),
        (None, max) => ("At most".into(), max?),
    };
    let plural = if unit.is_empty() || *last == 1 { "" } else { "s" };
    Some(format!("{words} {last}{unit}{plural}."))
}

fn sentence(keyword: &str, value: &Value) -> Option<String> {
    Some(match (keyword, value) {
        ("exclusiveMinimum", _) => format!("Above {value}."),
        ("exclusiveMaximum", _) => format!("Below {value}."),
        ("multipleOf", _) => format!("A multiple of {value}."),
        ("pattern", Value::String(pattern)) => format!("Must match `{pattern}`."),
        ("format", Value::String(name)) => format!("Format: {}.", format_in_words(name)),
        ("contentEncoding", Value::String(name)) => format!("Encoding: {name}."),
        ("contentMediaType", Value::String(name)) => format!("Media type: {name}."),
        ("uniqueItems", Value::Bool(true)) => "No item twice.".into(),
        ("deprecated", Value::Bool(true)) => "Deprecated.".into(),
        ("default", _) => format!("Default: {value}."),
        ("examples", _) => format!("Examples: {value}."),
        ("enum", _) => format!("One of {value}."),
        ("prefixItems", Value::Array(places)) if places.iter().any(|place| *place != places[0]) => {
            let places: Vec<String> = places.iter().map(place).collect();
            format!("In this order: {}.", places.join(", "))
        }
        (
            "allOf" | "not" | "if" | "then" | "else" | "contains" | "minContains" | "maxContains"
            | "propertyNames" | "dependentRequired",
            _,
        ) => format!("JSON Schema `{keyword}`: {value}."),
        _ => return None,
    })
}

/// Only schemars knows these names, so a model would have to guess.
fn format_in_words(name: &str) -> &str {
    match name {
        "ip" => "an IPv4 or IPv6 address",
        "partial-time" => "hh:mm:ss",
        "partial-date-time" => "YYYY-MM-DDThh:mm:ss, without a time zone",
        "zoned-date-time" => "YYYY-MM-DDThh:mm:ss+hh:mm[Area/City]",
        other => other,
    }
}

/// A place in a tuple: its type, or its whole schema if that says more.
fn place(schema: &Value) -> String {
    match (schema["type"].as_str(), schema.as_object().map(Node::len)) {
        (Some(name), Some(1)) => name.into(),
        _ => schema.to_string(),
    }
}
