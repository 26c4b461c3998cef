//! Which keywords of a schema a registry does not hold calls to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::formats::StringFormat;
use super::origin::Origin;

/// `oneOf` is checked as `anyOf`, and `unevaluatedProperties` only where it closes an object.
const PARTLY_ENFORCED: &[&str] =
    &["$dynamicRef", "$recursiveRef", "oneOf", "unevaluatedItems", "unevaluatedProperties"];

/// JSON Schema itself does not enforce these, though people expect it to.
const ADVISORY: &[&str] = &["contentEncoding", "contentMediaType", "contentSchema", "format"];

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

/// The keywords in `raw` that a value can break and still reach the tool, with those that are `weakened`.
pub(super) fn unenforced_keywords<'a>(
    raw: &'a Value,
    origin: Origin,
    mut weakened: BTreeSet<&'a str>,
) -> Vec<String> {
    weakened.extend(keywords(raw, origin != Origin::Forwarded).into_iter().filter(|keyword| {
        match origin {
            Origin::Forwarded => !ANNOTATIONS.contains(keyword),
            _ => PARTLY_ENFORCED.contains(keyword) || ADVISORY.contains(keyword),
        }
    }));
    weakened.into_iter().map(str::to_owned).collect()
}

pub(super) fn admits_more_than_written(raw: &Value) -> bool {
    keywords(raw, false).iter().any(|keyword| PARTLY_ENFORCED.contains(keyword))
}

/// The keywords of `raw` and of the schemas in it, but for the formats that are checked.
fn keywords(raw: &Value, checks_formats: bool) -> BTreeSet<&str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![raw]);
    while let Some(schema) = pending.pop() {
        pending.extend(schema.as_array().into_iter().flatten());
        let is_checked = checks_formats && schema.as_object().and_then(StringFormat::of).is_some();
        let members = schema.as_object().into_iter().flatten();
        for (keyword, value) in members.filter(|(keyword, _)| !is_checked || *keyword != "format") {
            found.insert(keyword.as_str());
            match (keyword.as_str(), value) {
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
    found
}
