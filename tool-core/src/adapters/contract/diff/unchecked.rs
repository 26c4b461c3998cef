//! The keywords of a changed schema that the validator cannot vouch for.

use serde_json::Value;

use crate::adapters::contract::schemas::nodes;
use crate::adapters::contract::unenforced::is_unenforced;
use crate::arguments::validator::{Place, Rules};
use crate::schema::{ALIASES, ExactSchema, Node, Origin, is_well_formed, split_by_type};

/// The malformed keywords of both schemas, and the unenforced ones that a call of `old` may break.
pub(super) fn doubts(
    [old, new]: [&Value; 2],
    before: &Rules,
    after: &ExactSchema,
) -> Vec<(Place, String)> {
    let (earlier, mut later) = (changed_part(old, new), changed_part(new, old));
    let mut doubts = Vec::new();
    for (place, node) in [nodes(old, &earlier), nodes(new, &later)].concat() {
        let malformed = node.keys().filter(|it| is_malformed(node, it));
        doubts.extend(malformed.map(|it| (place.clone(), format!("has a malformed `{it}`"))));
    }
    if before.origin == Origin::Output {
        return doubts;
    }
    // No earlier call has a new parameter.
    retain_parameters(&mut later, |key, schema| {
        let mut forms = before.alternatives(before.root);
        forms.any(|(_, form)| form.entry(key).is_some()) || schema.get(ALIASES).is_some()
    });
    for (place, node) in nodes(new, &later) {
        for keyword in node.keys().filter(|it| is_unenforced(new, after, node, it)) {
            doubts.push((place.clone(), format!("has a `{keyword}` that cannot be checked")));
        }
    }
    doubts
}

/// `ours` without the parameters that mean the same in `theirs`.
fn changed_part(ours: &Value, theirs: &Value) -> Value {
    // Any other keyword at the root, such as `allOf`, may ask something of a parameter too.
    let keeps_root = ours.as_object().into_iter().flatten().all(|(keyword, value)| {
        matches!(keyword.as_str(), "properties" | "required" | "$defs" | "definitions")
            || *value == theirs[keyword]
    });
    // Where these lead depends on the whole schema.
    let is_dynamic = |it: &Node| it.contains_key("$dynamicRef") || it.contains_key("$recursiveRef");
    let mut part = ours.clone();
    if keeps_root {
        retain_parameters(&mut part, |key, schema| {
            let reached = nodes(ours, schema);
            reached != nodes(theirs, &theirs["properties"][key])
                || reached.iter().any(|it| is_dynamic(it.1))
        });
    }
    part
}

fn retain_parameters(root: &mut Value, keeps: impl Fn(&str, &Value) -> bool) {
    if let Some(Value::Object(parameters)) = root.get_mut("properties") {
        parameters.retain(|key, schema| keeps(key, schema));
    }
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
