//! Finds a flattened `Option` that serde made `None` although some of its keys were given.
//!
//! The schema does not say which keys belong together, so serde is shown each key a second time.
//! That fails the whole decode, unless the key is inside such an `Option`. There the new error is
//! swallowed too, and takes the place of the error that would have cost the tool this key, if any.

use serde_json::Value;

use super::Rules;
use super::explain::{self, Problems};
use super::path::{Path, Place};
use super::probe::{NONSENSE_VALUE, Probe, with_first};
use super::rule::{JsonType, RuleId};
use super::streaming::Swallowed;
use super::walk::walk;
use crate::wording::clip;

/// A problem for each group of keys that would not reach the tool.
pub(super) fn lost_keys(rules: &Rules, arguments: &Value, probe: &Probe<'_>) -> Problems {
    let mut problems = Problems::default();
    walk(rules, rules.root, arguments, &Path::Root, &mut |id, value, path| {
        // An alternative that takes any object is there to take what the others refuse.
        let has_named_keys = rules
            .taking(id, JsonType::Object)
            .all(|(_, rule)| rule.kind.is_some() && !rule.properties.is_empty());
        if value.is_object() && has_named_keys {
            for (key, reason) in reasons(arguments, value, &path.place(), probe) {
                if rules.alternatives(id).any(|(_, rule)| rule.property(key).is_some()) {
                    problems.add(|| describe(rules, id, path, key, &reason));
                }
            }
        }
    });
    problems
}

/// The errors that cost `object` some keys, each with the first of those keys.
fn reasons<'a>(
    arguments: &Value,
    object: &'a Value,
    place: &Place,
    probe: &Probe<'_>,
) -> Vec<(&'a str, Swallowed)> {
    let swallowed_with = |replace: &dyn Fn(&Value) -> String| {
        probe.with_replacement(arguments, place, replace)?.ok()
    };
    let Some(as_sent) = swallowed_with(&Value::to_string).filter(|errors| !errors.is_empty())
    else {
        return Vec::new();
    };
    let mut reasons: Vec<(&str, Swallowed)> = Vec::new();
    for (key, item) in object.as_object().into_iter().flatten().filter(|(_, item)| !item.is_null())
    {
        let reason = swallowed_with(&|object| with_last(object, key, item))
            .and_then(|errors| {
                if errors.contains(&Swallowed::DuplicateField) {
                    return Some(errors);
                }
                // Serde stopped at a wrong value before it came to the second key.
                swallowed_with(&|object| with_first(object, key, NONSENSE_VALUE))
            })
            .and_then(|errors| last_missing_from(errors, &as_sent));
        if let Some(reason) =
            reason.filter(|reason| reasons.iter().all(|(_, known)| known != *reason))
        {
            reasons.push((key, reason.clone()));
        }
    }
    reasons
}

/// `object` as JSON that ends in `key` once more, so that serde decodes all the rest as before.
fn with_last(object: &Value, key: &str, value: &Value) -> String {
    let mut json = object.to_string();
    json.pop();
    format!("{json},{}:{value}}}", Value::from(key))
}

fn last_missing_from(mut errors: Vec<Swallowed>, expected: &[Swallowed]) -> Option<&Swallowed> {
    expected.iter().rfind(|&error| {
        errors
            .iter()
            .position(|other| other == error)
            .map(|index| errors.swap_remove(index))
            .is_none()
    })
}

fn describe(
    rules: &Rules,
    id: RuleId,
    path: &Path<'_>,
    key: &str,
    reason: &Swallowed,
) -> (Place, String) {
    let key = clip(key);
    match reason {
        Swallowed::MissingField(field) => {
            let rule = rules.alternatives(id).find_map(|(_, rule)| rule.entry(field));
            let expected = rule
                .map(|id| format!("; expected {}", explain::expectation(rules, id, &Value::Null)));
            let wording = format!(
                "required together with `{key}`, but missing{}",
                expected.unwrap_or_default()
            );
            (Path::Key(path, field).short_place(), wording)
        }
        Swallowed::Other(message) => (
            path.short_place(),
            format!("`{key}` or a key that goes with it is wrong: {}", clip(message)),
        ),
        Swallowed::DuplicateField => {
            (path.short_place(), format!("`{key}` is given under two names; give it once"))
        }
    }
}
