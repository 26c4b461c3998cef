//! What the strict dialects have in common.

use serde_json::Value;

use crate::schema::{ExactSchema, Node, PortableSchema, list, notes, subschemas_mut, type_of};

/// The string formats that both strict modes know.
pub(super) const FORMATS: &[&str] =
    &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

/// Whether a dialect takes a keyword with this value, beyond those that give a schema its shape.
type Carries = fn(&str, &Value) -> bool;

/// The portable form, with what the dialect cannot carry moved into descriptions.
pub(super) fn lower(
    exact: &ExactSchema,
    portable: PortableSchema,
    carries: Carries,
) -> Result<Node, String> {
    if exact.root.contains_key("anyOf") {
        return Err("its arguments take one of several forms; make that enum a parameter".into());
    }
    let mut root = portable.into_node();
    lower_node(&mut root, "", carries)?;
    Ok(root)
}

fn lower_node(node: &mut Node, path: &str, carries: Carries) -> Result<(), String> {
    // Only a forwarded schema leaves this unsaid. It names the keys that a model can know of.
    if type_of(node) == Some("object") {
        node.entry("additionalProperties").or_insert(false.into());
    }
    if let Some(obstacle) = obstacle(node) {
        let place = if path.is_empty() { "its input".into() } else { format!("`{path}`") };
        return Err(format!("{place} {obstacle}"));
    }
    notes::keep_only(node, |keyword, value| match keyword {
        "type"
        | "title"
        | "description"
        | "properties"
        | "required"
        | "items"
        | "anyOf"
        | "additionalProperties"
        | "$ref"
        | "$defs" => true,
        "enum" => value.as_array().into_iter().flatten().all(is_scalar),
        _ => carries(keyword, value),
    });
    for (keyword, value) in node {
        let children: Vec<(String, &mut Value)> = match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(schemas)) => {
                let dot = if path.is_empty() { "" } else { "." };
                schemas
                    .iter_mut()
                    .map(|(key, schema)| (format!("{path}{dot}{key}"), schema))
                    .collect()
            }
            ("anyOf", Value::Array(options)) => {
                options.iter_mut().map(|option| (path.to_owned(), option)).collect()
            }
            ("items", items) => vec![(format!("{path}[]"), items)],
            _ => continue,
        };
        for (path, child) in children {
            if let Value::Object(child) = child {
                lower_node(child, &path, carries)?;
            }
        }
    }
    Ok(())
}

/// What keeps a node from being strict, if anything does.
fn obstacle(node: &Node) -> Option<&'static str> {
    let places = list(node, "prefixItems").len();
    match type_of(node) {
        None if node.contains_key("anyOf") || node.contains_key("$ref") => None,
        None => Some("has no fixed type"),
        Some("object")
            if node.get("additionalProperties") != Some(&Value::Bool(false))
                || node.contains_key("patternProperties") =>
        {
            Some("is a map, whose keys a strict schema would have to list")
        }
        Some("array") if places > 0 && node.get("maxItems") != Some(&places.into()) => {
            Some("is a tuple without a fixed length")
        }
        Some(_) => None,
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

/// Whether a portable pattern does without word boundaries, which a grammar cannot express.
pub(super) fn is_plain_pattern(pattern: &str) -> bool {
    let pattern = pattern.replace(r"\\", "");
    !pattern.contains(r"\b") && !pattern.contains(r"\B")
}

/// Shows `visit` every node, inner ones first, with the number of objects and arrays around it.
pub(super) fn walk(node: &mut Node, depth: usize, visit: &mut impl FnMut(&mut Node, usize)) {
    for (keyword, subschema) in subschemas_mut(node) {
        if let Value::Object(subschema) = subschema {
            walk(subschema, depth + usize::from(keyword != "anyOf"), visit);
        }
    }
    visit(node, depth);
}
