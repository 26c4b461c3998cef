//! Where a schema asks for more than the validator sees.

use regex_lite::Regex;
use serde_json::Value;

use super::schemas::target;
use crate::schema::{ExactSchema, Node, StringFormat, list};

/// Whether a value can break a keyword of `node` and still be admitted. The node is in `raw`, whose
/// exact form is `exact`.
pub(super) fn is_unenforced(raw: &Value, exact: &ExactSchema, node: &Node, keyword: &str) -> bool {
    match keyword {
        "format" => {
            (types(node).is_empty() || types(node).contains(&"string"))
                && StringFormat::of(node).is_none()
        }
        "oneOf" => may_overlap(raw, node),
        "pattern" => is_unusable_pattern(keyword, &node[keyword]),
        "$ref" => target(raw, &node[keyword]).is_none(),
        _ => exact.unenforced().iter().any(|it| it == keyword),
    }
}

pub(super) fn is_unusable_pattern(keyword: &str, value: &Value) -> bool {
    keyword == "pattern" && value.as_str().is_some_and(|pattern| Regex::new(pattern).is_err())
}

/// Whether a value might fit two branches. If none can, `oneOf` means the same as `anyOf`.
fn may_overlap(root: &Value, node: &Node) -> bool {
    let branches: Vec<&Value> =
        list(node, "oneOf").iter().map(|it| target(root, &it["$ref"]).unwrap_or(it)).collect();
    let are_apart = |one: &Value, other: &Value| {
        // `required` says nothing of a value that is no object.
        let is_object = types(node) == ["object"] || one["type"] == "object";
        differ_in_kind(one, other)
            || (is_object && (has_own_key(one, other) || has_own_key(other, one)))
    };
    (0..branches.len()).any(|at| branches[..at].iter().any(|it| !are_apart(it, branches[at])))
}

fn differ_in_kind(one: &Value, other: &Value) -> bool {
    fn are_disjoint<T: PartialEq>(one: &[T], other: &[T]) -> bool {
        !one.is_empty() && !other.is_empty() && one.iter().all(|it| !other.contains(it))
    }
    fn choices(node: &Node) -> &[Value] {
        node.get("const").map_or(list(node, "enum"), std::slice::from_ref)
    }
    let (Some(one), Some(other)) = (one.as_object(), other.as_object()) else { return false };
    are_disjoint(&types(one), &types(other)) || are_disjoint(choices(one), choices(other))
}

/// Whether `one` requires a key that `other` refuses, or has with another tag.
fn has_own_key(one: &Value, other: &Value) -> bool {
    let mut keys = one["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    keys.any(|key| match other["properties"].get(key) {
        Some(theirs) => differ_in_kind(&one["properties"][key], theirs),
        None => other["additionalProperties"] == false && other["patternProperties"].is_null(),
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
