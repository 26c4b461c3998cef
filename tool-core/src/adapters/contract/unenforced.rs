//! Where a schema asks for more than the validator sees.

use regex_lite::Regex;
use serde_json::Value;

use super::schemas::{is_required, nodes, target};
use crate::arguments::validator::Place;
use crate::schema::{ExactSchema, Node, StringFormat, list};

/// A keyword that a value can break and still be admitted.
#[derive(PartialEq)]
pub(super) struct Unenforced<'a> {
    pub place: Place,
    pub keyword: &'a str,
    pub value: &'a Value,
}

/// The places of such keywords in `raw`, whose exact form is `exact`.
pub(super) fn unenforced<'a>(
    raw: &'a Value,
    exact: &ExactSchema,
    checks_formats: bool,
) -> Vec<Unenforced<'a>> {
    let is_unusable = |pattern: &str| Regex::new(pattern).is_err();
    let mut found = Vec::new();
    for (place, node) in nodes(raw) {
        for (keyword, value) in node {
            let is_unenforced = match keyword.as_str() {
                "format" => {
                    (types(node).is_empty() || types(node).contains(&"string"))
                        && StringFormat::of(node).is_none_or(|_| !checks_formats)
                }
                "oneOf" => may_overlap(raw, node),
                "pattern" => value.as_str().is_some_and(is_unusable),
                "patternProperties" => {
                    value.as_object().is_some_and(|it| it.keys().any(|key| is_unusable(key)))
                }
                "$ref" => target(raw, value).is_none(),
                _ => exact.unenforced().contains(keyword),
            };
            if is_unenforced {
                found.push(Unenforced { place: place.clone(), keyword, value });
            }
        }
    }
    found
}

/// Whether a value might fit two branches. If none can, `oneOf` means the same as `anyOf`.
fn may_overlap(root: &Value, node: &Node) -> bool {
    let resolved =
        list(node, "oneOf").iter().map(|branch| target(root, &branch["$ref"]).unwrap_or(branch));
    let anything = Node::new();
    let possible = resolved.filter(|branch| **branch != false);
    let branches: Vec<&Node> = possible.map(|it| it.as_object().unwrap_or(&anything)).collect();
    let are_apart = |one, other| {
        differ_in_kind(one, other) || has_own_key(node, one, other) || has_own_key(node, other, one)
    };
    (0..branches.len()).any(|at| branches[..at].iter().any(|it| !are_apart(it, branches[at])))
}

fn differ_in_kind(one: &Node, other: &Node) -> bool {
    fn are_disjoint<T: PartialEq>(one: &[T], other: &[T]) -> bool {
        !one.is_empty() && !other.is_empty() && one.iter().all(|it| !other.contains(it))
    }
    fn choices(node: &Node) -> &[Value] {
        node.get("const").map_or(list(node, "enum"), std::slice::from_ref)
    }
    are_disjoint(&types(one), &types(other)) || are_disjoint(choices(one), choices(other))
}

/// Whether `one` requires a key that `other` refuses, or has with another tag.
fn has_own_key(parent: &Node, one: &Node, other: &Node) -> bool {
    let lists_all_keys = types(other) == ["object"]
        && other.get("properties").and_then(Value::as_object).is_some_and(|it| !it.is_empty())
        && !["properties", "additionalProperties"].iter().any(|it| parent.contains_key(*it));
    let is_closed = other.get("additionalProperties").map_or(lists_all_keys, |it| *it == false);
    let properties = one.get("properties").and_then(Value::as_object).into_iter().flatten();
    // `required` says nothing of a value that is no object.
    let is_object = [parent, one, other].iter().any(|it| types(it) == ["object"]);
    properties.filter(|(key, _)| is_object && is_required(one, key)).any(|(key, ours)| {
        match (ours.as_object(), other.get("properties").and_then(|all| all[key].as_object())) {
            (Some(ours), Some(theirs)) => differ_in_kind(ours, theirs),
            (_, theirs) => theirs.is_none() && is_closed,
        }
    })
}

/// The types that a node names, with integers as numbers.
fn types(node: &Node) -> Vec<&str> {
    let names = node.get("type").into_iter().chain(list(node, "type")).filter_map(Value::as_str);
    let mut types: Vec<_> =
        names.map(|name| if name == "integer" { "number" } else { name }).collect();
    if !types.is_empty() && node.get("nullable") == Some(&Value::Bool(true)) {
        types.push("null");
    }
    types
}
