//! What one schema may ask beyond another, in keywords that the validator does not see.

use serde_json::Value;

use crate::adapters::contract::schemas::{nodes, target};
use crate::adapters::contract::unenforced::{Unenforced, unenforced};
use crate::arguments::validator::Step;
use crate::schema::ExactSchema;

/// These decide which values a keyword inside or beside them applies to.
const BRANCHING: &[&str] = &[
    "additionalItems",
    "allOf",
    "anyOf",
    "contains",
    "dependencies",
    "dependentSchemas",
    "else",
    "if",
    "not",
    "oneOf",
    "patternProperties",
    "prefixItems",
    "then",
];

/// These mean the same whatever stands beside them, unlike `unevaluatedItems`.
const SELF_CONTAINED: [&str; 6] =
    ["format", "pattern", "oneOf", "not", "contentEncoding", "contentMediaType"];

/// The unenforced keywords of `to` that a value of `from` may break.
pub(super) fn unseen<'a>(
    from: &Value,
    (to, exact): (&'a Value, &ExactSchema),
    checks_formats: bool,
) -> Vec<Unenforced<'a>> {
    let mut references = nodes(to).into_iter().filter_map(|(_, node)| node.get("$ref"));
    let keeps_targets = ["$defs", "definitions"].iter().all(|key| from[key] == to[key])
        && references.all(|it| target(from, it) == target(to, it));
    let mut found = unenforced(to, exact, checks_formats);
    found.retain(|it| !is_met(it, [from, to], keeps_targets));
    found
}

/// Whether the first schema held its values to this keyword of the second, or had none there.
///
/// It follows both down to the keyword, and gives up at a union or a condition that differs.
fn is_met(found: &Unenforced<'_>, roots: [&Value; 2], keeps_targets: bool) -> bool {
    let is_same = |from: &Value, to: &Value| {
        from == to && (keeps_targets || !to.to_string().contains("\"$ref\""))
    };
    if matches!(found.keyword, "$dynamicRef" | "$recursiveRef") {
        return false;
    }
    let ([mut from, mut to], mut steps) = (roots, found.place.0.iter());
    while !to.is_null() {
        if is_same(from, to) {
            return true;
        }
        (from, to) = (resolved(roots[0], from), resolved(roots[1], to));
        if [from, to].iter().any(|it| it.get("$ref").is_some())
            || !BRANCHING.iter().all(|key| is_same(&from[key], &to[key]))
        {
            return false;
        }
        (from, to) = match steps.next() {
            Some(Step::Item(_)) => (&from["items"], &to["items"]),
            Some(Step::Key(key)) => {
                match (from["properties"].get(key), to["properties"].get(key)) {
                    (Some(from), Some(to)) => (from, to),
                    (None, Some(_)) => return is_closed(from),
                    (_, None) => return false,
                }
            }
            None => {
                let keyword = found.keyword;
                return SELF_CONTAINED.contains(&keyword) && is_same(&from[keyword], &to[keyword]);
            }
        };
    }
    false
}

/// What `schema` refers to, if it asks nothing else.
fn resolved<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let mut keywords = schema.as_object().into_iter().flat_map(|node| node.keys());
    let is_bare = keywords.all(|key| key == "$ref" || key == "default");
    target(root, &schema["$ref"]).filter(|_| is_bare).unwrap_or(schema)
}

/// Whether an object takes no keys but its own `properties`.
fn is_closed(schema: &Value) -> bool {
    let lists_keys = schema["properties"].as_object().is_some_and(|it| !it.is_empty())
        && BRANCHING.iter().all(|key| schema.get(key).is_none());
    schema.get("patternProperties").is_none()
        && schema.get("additionalProperties").map_or(lists_keys, |it| *it == false)
}
