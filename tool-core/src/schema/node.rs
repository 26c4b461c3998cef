//! Reading and changing the keywords of one schema.

use serde_json::{Map, Value};

/// The keywords of one schema.
pub(crate) type Node = Map<String, Value>;

pub(super) const NUMERIC_BOUNDS: [&str; 4] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

pub(crate) fn type_of(node: &Node) -> Option<&str> {
    node.get("type")?.as_str()
}

pub(crate) fn takes_null(node: &Node) -> bool {
    type_of(node) == Some("null")
        || list(node, "anyOf").iter().any(|option| option["type"] == "null")
}

/// The properties of an object that may be left out, each with its key.
pub(crate) fn optional_properties(node: &mut Node) -> impl Iterator<Item = (&str, &mut Node)> {
    let required = list(node, "required").to_vec();
    let properties = node.get_mut("properties").and_then(Value::as_object_mut);
    properties
        .into_iter()
        .flatten()
        .filter(move |(key, _)| !required.iter().any(|name| name == *key))
        .filter_map(|(key, property)| Some((key.as_str(), property.as_object_mut()?)))
}

/// The numbers in a pattern's counted repeats, such as 2 and 8 in `a{2,8}`.
pub(crate) fn repeat_counts(pattern: &str) -> impl Iterator<Item = u64> {
    let braces = pattern.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    braces.flat_map(|counts| counts.split(',')).filter_map(|count| count.trim().parse().ok())
}

/// Whether an output of this schema is said in full by its text: a plain string, or nothing.
pub(crate) fn is_only_text(output: &Node) -> bool {
    matches!(type_of(output), Some("string" | "null"))
}

/// The members of the array under `keyword`; none if there is no such array.
pub(crate) fn list<'a>(node: &'a Node, keyword: &str) -> &'a [Value] {
    node.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Removes a keyword. Unlike `Map::remove`, this keeps the order of the others.
pub(crate) fn take(node: &mut Node, keyword: &str) -> Option<Value> {
    let value = node.get_mut(keyword)?.take();
    node.retain(|key, _| key != keyword);
    Some(value)
}

/// Adds a paragraph to the end of a node's description.
pub(crate) fn append_description(node: &mut Node, text: &str) {
    let description = match node.get("description").and_then(Value::as_str) {
        Some(existing) => format!("{existing}\n{text}"),
        None => text.to_owned(),
    };
    node.insert("description".into(), description.into());
}

/// Adds an item of a list to the description. It takes one line, so that the list stays clear.
pub(super) fn append_bullet(node: &mut Node, text: &str) {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    append_description(node, &format!("- {}", lines.join(" ")));
}

/// The schemas directly inside `node`, each with the keyword that holds it.
pub(crate) fn subschemas_mut(node: &mut Node) -> Vec<(&str, &mut Value)> {
    let mut found = Vec::new();
    for (keyword, value) in node {
        let keyword = keyword.as_str();
        match (keyword, value) {
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(schemas),
            ) => {
                found.extend(schemas.values_mut().map(|schema| (keyword, schema)));
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(schemas)) => {
                found.extend(schemas.iter_mut().map(|schema| (keyword, schema)));
            }
            ("additionalProperties", Value::Bool(false)) => {}
            (
                "items"
                | "additionalProperties"
                | "propertyNames"
                | "contains"
                | "not"
                | "if"
                | "then"
                | "else",
                schema,
            ) => found.push((keyword, schema)),
            _ => {}
        }
    }
    found
}
