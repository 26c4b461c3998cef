//! Reading schemas as they were written, and compiling them.

use std::collections::HashSet;

use serde_json::Value;

use crate::DynTool;
use crate::arguments::validator::{Place, Rules, Step};
use crate::schema::{ExactSchema, Node, Origin, resolve, subschemas_mut};

/// References can nest without end, so a place keeps only this many steps.
const MAX_STEPS: usize = 32;

/// In a place, any key that is no property.
pub(super) const OTHER_KEY: &str = "*";

/// The rules of a tool's arguments. Its objects are closed, even if it forwards its calls.
pub(crate) fn input_rules(tool: &DynTool) -> Result<Rules, String> {
    let exact = &tool.input_schema().exact;
    if exact.origin() != Origin::Forwarded {
        return Rules::of(exact);
    }
    let closed = ExactSchema::new(&exact.root.clone().into(), Origin::RunTime);
    // A forwarded schema is compiled without what cannot be enforced.
    Rules::of(&closed)
        .or_else(|_| Rules::of(&ExactSchema::new(&closed.root.into(), Origin::Forwarded)))
}

/// Each schema that `start` leads to, once, with the first place that it is about. References lead
/// into `root`.
pub(super) fn nodes<'a>(root: &'a Value, start: &'a Value) -> Vec<(Place, &'a Node)> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(Place::default(), start)];
    while let Some((mut place, schema)) = pending.pop() {
        let is_first_visit = seen.insert(std::ptr::from_ref(schema));
        let Some(node) = schema.as_object().filter(|_| is_first_visit) else { continue };
        place.0.truncate(MAX_STEPS);
        let inner = node.iter().flat_map(|(keyword, value)| subschemas(root, keyword, value));
        pending.extend(
            inner.rev().map(|(step, it)| (step.into_iter().fold(place.clone(), Place::join), it)),
        );
        found.push((place, node));
    }
    found
}

/// The schemas under one keyword, each with the step to its values if those are members.
fn subschemas<'a>(
    root: &'a Value,
    keyword: &str,
    value: &'a Value,
) -> Vec<(Option<Step>, &'a Value)> {
    let members = value.as_object().into_iter().flatten();
    let schemas = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let at = |step: Option<Step>| schemas.iter().map(|it| (step.clone(), it)).collect();
    match keyword {
        "properties" => members.map(|(key, it)| (Some(Step::key(key)), it)).collect(),
        "patternProperties" => members.map(|(_, it)| (Some(Step::key(OTHER_KEY)), it)).collect(),
        "additionalProperties" | "unevaluatedProperties" | "propertyNames" => {
            at(Some(Step::key(OTHER_KEY)))
        }
        "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => {
            at(Some(Step::Item(0)))
        }
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => at(None),
        "dependentSchemas" | "dependencies" => members.map(|(_, it)| (None, it)).collect(),
        "$ref" => Vec::from_iter(target(root, value).map(|it| (None, it))),
        _ => Vec::new(),
    }
}

pub(super) fn target<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    resolve(root, reference.as_str()?)
}

/// `schema` without some of its keywords, at any depth. A property of such a name stays.
pub(super) fn without(mut schema: Value, is_dropped: fn(&str, &Value) -> bool) -> Value {
    let strip = |inner: &mut Value| *inner = without(inner.take(), is_dropped);
    match &mut schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(strip),
        Value::Object(node) => {
            node.retain(|keyword, value| !is_dropped(keyword, value));
            subschemas_mut(node).into_iter().map(|(_, inner)| inner).for_each(strip);
        }
        _ => {}
    }
    schema
}
