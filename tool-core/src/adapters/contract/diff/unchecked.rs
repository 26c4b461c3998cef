//! The keywords of a changed schema that the validator cannot vouch for.

use serde_json::Value;

use crate::adapters::contract::schemas::{nodes, target};
use crate::adapters::contract::unenforced::is_unenforced;
use crate::arguments::validator::{Place, Rules, Step};
use crate::schema::{ALIASES, ExactSchema, Node, Origin, is_well_formed, split_by_type};

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The malformed keywords of both schemas, and the unenforced ones that a call of `old` may break.
pub(super) fn doubts(
    [old, new]: [&Value; 2],
    before: &Rules,
    after: &ExactSchema,
) -> Vec<(Place, String)> {
    let is_new = |(key, schema): (&str, &Value)| {
        let mut forms = before.alternatives(before.root);
        forms.all(|(_, form)| form.entry(key).is_none()) && schema.get(ALIASES).is_none()
    };
    let mut doubts = Vec::new();
    for (ours, theirs, is_called) in
        [(new, old, before.origin != Origin::Output), (old, new, false)]
    {
        for (place, node) in changed_nodes(ours, theirs) {
            let is_called = is_called && !parameter(new, &place).is_some_and(is_new);
            for keyword in node.keys() {
                if is_malformed(node, keyword) {
                    doubts.push((place.clone(), format!("has a malformed `{keyword}`")));
                } else if is_called && is_unenforced(new, after, node, keyword) {
                    doubts
                        .push((place.clone(), format!("has a `{keyword}` that cannot be checked")));
                }
            }
        }
    }
    doubts
}

/// The schemas in `ours`, but for those of the parameters that mean the same in `theirs`.
fn changed_nodes<'a>(ours: &'a Value, theirs: &Value) -> Vec<(Place, &'a Node)> {
    let mut nodes = nodes(ours);
    let keeps_targets = nodes.iter().all(|(_, node)| {
        let mut references = REFERENCES.iter().filter_map(|keyword| node.get(*keyword));
        references.all(|it| target(ours, it).is_some() && target(ours, it) == target(theirs, it))
    });
    // Any other keyword at the root, such as `allOf`, may ask something of a parameter too.
    let keeps_root = ours.as_object().into_iter().flatten().all(|(keyword, value)| {
        matches!(keyword.as_str(), "properties" | "required" | "$defs" | "definitions")
            || *value == theirs[keyword]
    });
    let is_kept = |(key, it): (&str, &Value)| theirs["properties"][key] == *it;
    if keeps_targets && keeps_root {
        nodes.retain(|(place, _)| !parameter(ours, place).is_some_and(is_kept));
    }
    nodes
}

/// The key and the schema of the parameter that `place` is in.
fn parameter<'a>(root: &'a Value, place: &'a Place) -> Option<(&'a str, &'a Value)> {
    let Step::Key(key) = place.0.first()? else { return None };
    Some((key, root["properties"].get(key)?))
}

/// The validator reads such a keyword as absent or as unmeetable, and the server may not.
fn is_malformed(node: &Node, keyword: &str) -> bool {
    let (value, is_schema) = (&node[keyword], |it: &Value| it.is_object() || it.is_boolean());
    let is_list = |is_item: fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(is_item))
    };
    !match keyword {
        "type" => value.is_string() || is_list(Value::is_string),
        "enum" => value.is_array() && !split_by_type(node.clone()).is_empty(),
        "required" => is_list(Value::is_string),
        "allOf" | "anyOf" | "oneOf" => is_list(is_schema),
        "items" => is_schema(value) || is_list(is_schema),
        "additionalProperties" | "not" => is_schema(value),
        "properties" => value.as_object().is_some_and(|it| it.values().all(is_schema)),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number() || value.is_boolean(),
        "multipleOf" => value.as_f64().is_some_and(|step| step > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
        _ => is_well_formed(keyword, value),
    }
}
