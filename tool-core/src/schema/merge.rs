//! Taking a schema apart by type, and putting two schemas for one value together.

use serde_json::{Value, json};

use super::node::{NUMERIC_BOUNDS, Node, append_bullet, append_description, list, take, type_of};

/// One node for each type that `node` admits, or the node itself if it names none.
pub(crate) fn split_by_type(mut node: Node) -> Vec<Node> {
    let values = list(&node, "enum");
    let mut types: Vec<&str> = match node.get("type") {
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(name)) => vec![name],
        _ => values.iter().map(json_type).collect(),
    };
    if types.is_empty() {
        take(&mut node, "type");
        return vec![node];
    }
    if types.contains(&"number") {
        types.retain(|name| *name != "integer");
    }
    let mut options = Vec::new();
    for name in types {
        if !options.iter().any(|option| type_of(option) == Some(name)) {
            options.extend(narrow(node.clone(), name));
        }
    }
    options
}

/// The node that admits what both admit; `None` if no value fits both.
pub(super) fn merge(mut node: Node, mut other: Node) -> Option<Node> {
    let name = match (type_of(&node), type_of(&other)) {
        (Some("integer"), Some("number")) | (Some("number"), Some("integer")) => Some("integer"),
        (Some(ours), Some(theirs)) if ours != theirs => return None,
        (ours, theirs) => ours.or(theirs),
    };
    let name = name.map(str::to_owned);
    let mut clashes = Node::new();
    // These mean something only together, so two sets of them must not mix.
    for set in [
        &["if", "then", "else"][..],
        &["prefixItems", "items"],
        &["contains", "minContains", "maxContains"],
    ] {
        if node.contains_key(set[0]) && other.contains_key(set[0]) {
            clashes.extend(
                set.iter()
                    .filter_map(|keyword| Some(((*keyword).into(), take(&mut other, keyword)?))),
            );
        }
    }
    for (keyword, theirs) in other {
        match node.get_mut(&keyword) {
            None => _ = node.insert(keyword, theirs),
            Some(ours) if *ours == theirs => {}
            Some(ours) => {
                clashes.extend(combine(&keyword, ours, theirs).map(|clash| (keyword, clash)));
            }
        }
    }
    if !clashes.is_empty() {
        let mut all = list(&node, "allOf").to_vec();
        all.push(clashes.into());
        node.insert("allOf".into(), all.into());
    }
    match name {
        Some(name) => narrow(node, &name),
        None => Some(node),
    }
}

/// The keywords of `node` that no longer apply to the keys or places that `other` names, once the two
/// are merged. That is what their author most often meant.
pub(super) fn weakened_by_merge(node: &Node, other: &Node) -> impl Iterator<Item = &'static str> {
    let pairs = [
        ("additionalProperties", "properties"),
        ("additionalProperties", "patternProperties"),
        ("items", "prefixItems"),
    ];
    let is_weakened = move |&(rest, named): &(&str, &str)| {
        node.get(rest).is_some_and(|schema| *schema != true)
            && other.contains_key(named)
            && other.get(named) != node.get(named)
    };
    pairs.into_iter().filter(is_weakened).map(|(rest, _)| rest)
}

/// Folds `theirs` into `ours`, or hands it back if one keyword cannot say both.
fn combine(keyword: &str, ours: &mut Value, theirs: Value) -> Option<Value> {
    let lower = keyword.starts_with("min") || keyword == "exclusiveMinimum";
    let upper = keyword.starts_with("max") || keyword == "exclusiveMaximum";
    match (keyword, ours, theirs) {
        ("properties" | "patternProperties", Value::Object(ours), Value::Object(theirs)) => {
            for (key, schema) in theirs {
                let both = ours.get(&key).map(|first| json!({"allOf": [first, schema]}));
                ours.insert(key, both.unwrap_or(schema));
            }
        }
        ("required" | "allOf", Value::Array(ours), Value::Array(mut theirs)) => {
            theirs.retain(|item| !ours.contains(item));
            ours.extend(theirs);
        }
        ("enum", Value::Array(ours), Value::Array(theirs)) => {
            ours.retain(|choice| theirs.contains(choice));
        }
        ("items" | "additionalProperties", ours, theirs) => {
            let closed = *ours == false || theirs == false;
            *ours = if closed { false.into() } else { json!({"allOf": [ours, theirs]}) };
        }
        ("uniqueItems", ours, _) => *ours = true.into(),
        (
            "pattern" | "multipleOf" | "not" | "contains" | "propertyNames" | "dependentRequired",
            _,
            theirs,
        ) => {
            return Some(theirs);
        }
        (_, ours, theirs) => {
            let (mine, other) = (ours.as_f64(), theirs.as_f64());
            if (lower && other > mine) || (upper && other < mine) {
                *ours = theirs;
            }
        }
    }
    None
}

/// `node` for values of one type, without the keywords that speak of other types.
fn narrow(mut node: Node, name: &str) -> Option<Node> {
    let family = if name == "integer" { "number" } else { name };
    // A decimal type takes its number in a string too, and its bounds are meant for both forms.
    let bounds_a_decimal = |keyword: &str| name == "string" && NUMERIC_BOUNDS.contains(&keyword);
    node.retain(|keyword, _| {
        subject_of(keyword).is_none_or(|subject| subject == family) || bounds_a_decimal(keyword)
    });
    node.insert("type".into(), name.into());
    if let Some(Value::Array(values)) = node.get_mut("enum") {
        values
            .retain(|value| json_type(value) == name || (family == "number" && value.is_number()));
        if values.is_empty() {
            return None;
        }
    }
    if name == "null" {
        node.retain(|keyword, _| keyword == "type");
    }
    Some(node)
}

fn subject_of(keyword: &str) -> Option<&'static str> {
    match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            Some("number")
        }
        "minLength" | "maxLength" | "pattern" => Some("string"),
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" | "contains"
        | "minContains" | "maxContains" => Some("array"),
        "properties"
        | "patternProperties"
        | "additionalProperties"
        | "propertyNames"
        | "required"
        | "minProperties"
        | "maxProperties"
        | "dependentRequired" => Some("object"),
        _ => None,
    }
}

fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// One node for a value that has these annotations and fits any of these options.
pub(super) fn join(mut notes: Node, options: Vec<Node>) -> Node {
    let mut distinct: Vec<Node> = Vec::new();
    for option in fold_string_enums(options) {
        if !distinct.contains(&option) {
            distinct.push(option);
        }
    }
    let mut body = match distinct.len() {
        0 => Node::from_iter([("not".into(), json!({}))]),
        1 => distinct.remove(0),
        _ => Node::from_iter([("anyOf".into(), distinct.into())]),
    };
    if let Some(Value::String(text)) = take(&mut body, "description") {
        append_description(&mut notes, &text);
    }
    let mut node = Node::from_iter(take(&mut body, "type").map(|name| ("type".into(), name)));
    node.extend(notes);
    for (keyword, value) in body {
        node.entry(keyword).or_insert(value);
    }
    node
}

/// Turns the unit variants of an enum into one `enum`, with their docs as its description.
pub(super) fn fold_string_enums(mut options: Vec<Node>) -> Vec<Node> {
    let is_variant = |option: &Node| {
        type_of(option) == Some("string")
            && option.contains_key("enum")
            && option.keys().all(|key| {
                matches!(key.as_str(), "type" | "enum" | "description" | "title" | "deprecated")
            })
    };
    let variants: Vec<&Node> = options.iter().filter(|option| is_variant(option)).collect();
    if variants.len() < 2 {
        return options;
    }
    let (mut folded, mut values) =
        (Node::from_iter([("type".into(), "string".into())]), Vec::new());
    for variant in variants {
        let names = list(variant, "enum");
        let doc = variant.get("description").or(variant.get("title"));
        match (names, doc.and_then(Value::as_str)) {
            ([name], Some(doc)) => append_bullet(&mut folded, &format!("{name}: {doc}")),
            (_, Some(doc)) => append_description(&mut folded, doc),
            (_, None) => {}
        }
        let unseen: Vec<Value> =
            names.iter().filter(|name| !values.contains(*name)).cloned().collect();
        values.extend(unseen);
    }
    folded.insert("enum".into(), values.into());
    options.retain(|option| !is_variant(option));
    options.insert(0, folded);
    options
}
