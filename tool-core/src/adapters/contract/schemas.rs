//! Reading schemas as they were written, and compiling them.

use serde_json::Value;

use crate::DynTool;
use crate::arguments::validator::{Place, Rules, Step};
use crate::schema::{ExactSchema, Node, Origin, subschemas_mut};

/// References can make a small schema stand for a huge one.
const MAX_NODES: usize = 20_000;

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

/// Each schema in `root`, with the place of the values that it is about.
pub(super) fn nodes(root: &Value) -> Vec<(Place, &Node)> {
    let mut found = Vec::new();
    let mut pending = vec![(Place::default(), root, Vec::new())];
    while let Some((place, schema, mut followed)) = pending.pop() {
        let Some(node) = schema.as_object().filter(|_| found.len() < MAX_NODES) else { continue };
        let mut inner = Vec::new();
        if let Some(reference) = node.get("$ref").filter(|it| !followed.contains(it)) {
            followed.push(reference);
            inner.extend(target(root, reference).map(|target| (None, target)));
        }
        for (keyword, value) in node {
            let members = value.as_object().into_iter().flatten();
            let schemas = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let at = |step: Option<Step>| schemas.iter().map(move |schema| (step.clone(), schema));
            match keyword.as_str() {
                "properties" => inner.extend(members.map(|(key, it)| (Some(Step::key(key)), it))),
                "patternProperties" => {
                    inner.extend(members.map(|(_, it)| (Some(Step::key(OTHER_KEY)), it)));
                }
                "dependentSchemas" | "dependencies" => {
                    inner.extend(members.map(|(_, it)| (None, it)));
                }
                "additionalProperties" | "propertyNames" => {
                    inner.extend(at(Some(Step::key(OTHER_KEY))));
                }
                "items" | "prefixItems" | "additionalItems" | "contains" => {
                    inner.extend(at(Some(Step::Item(0))));
                }
                "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => {
                    inner.extend(at(None));
                }
                _ => {}
            }
        }
        pending.extend(inner.into_iter().rev().map(|(step, schema)| {
            (step.into_iter().fold(place.clone(), Place::join), schema, followed.clone())
        }));
        found.push((place, node));
    }
    found
}

pub(super) fn target<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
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
