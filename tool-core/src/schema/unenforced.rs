//! Which keywords of a schema a registry does not hold calls to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Origin;

/// `oneOf` is checked as `anyOf`, and `unevaluatedProperties` only where it closes an object.
const UNENFORCED: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "format",
    "oneOf",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// These ask nothing of a value.
const ANNOTATIONS: &[&str] = &[
    "$anchor",
    "$comment",
    "$defs",
    "$id",
    "$schema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "example",
    "examples",
    "readOnly",
    "title",
    "writeOnly",
];

/// The keywords in `raw` that a value can break and still reach the tool, in alphabetical order.
pub(crate) fn unenforced_keywords(raw: &Value, origin: Origin) -> Vec<String> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![raw]);
    while let Some(schema) = pending.pop() {
        pending.extend(schema.as_array().into_iter().flatten());
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let keyword = keyword.as_str();
            if UNENFORCED.contains(&keyword)
                || (origin == Origin::Forwarded && !ANNOTATIONS.contains(&keyword))
            {
                found.insert(keyword);
            }
            match (keyword, value) {
                (
                    "properties" | "patternProperties" | "$defs" | "definitions"
                    | "dependentSchemas" | "dependencies",
                    Value::Object(schemas),
                ) => pending.extend(schemas.values()),
                (
                    "const" | "enum" | "default" | "example" | "examples" | "dependentRequired",
                    _,
                ) => {}
                _ => pending.push(value),
            }
        }
    }
    found.into_iter().map(str::to_owned).collect()
}
