//! Finds a flattened `Option` that serde made `None` although some of its keys were given.
//!
//! The schema does not say which keys belong together, so serde is shown each key a second time.
//! Outside such an `Option`, that fails the decode. Inside one, the new error is swallowed too. If an
//! error that was swallowed before is then gone, that error is what made the `Option` `None`.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Rules;
use super::explain::{self, Problems};
use super::path::{Path, Place};
use super::probe::{NONSENSE_VALUE, Probe, with_first};
use super::rule::{JsonType, RuleId};
use super::streaming::Swallowed;
use super::walk::walk;
use crate::tool::wording::clip;

/// A problem for each group of keys that would not reach the tool. `swallowed` are the errors of
/// decoding all of `arguments`.
pub(super) fn lost_keys(
    rules: &Rules,
    arguments: &Value,
    swallowed: &[Swallowed],
    probe: &Probe<'_>,
) -> Problems {
    // Whether a key is missing depends only on which keys came, so one object stands for its like.
    let problems = check_objects(rules, arguments, probe, false);
    let has_wrong_values =
        swallowed.iter().any(|error| !matches!(error, Swallowed::MissingField(_)));
    if problems.is_empty() && has_wrong_values {
        check_objects(rules, arguments, probe, true)
    } else {
        problems
    }
}

fn check_objects(
    rules: &Rules,
    arguments: &Value,
    probe: &Probe<'_>,
    compares_errors: bool,
) -> Problems {
    let (mut problems, mut checked) = (Problems::default(), HashSet::new());
    walk(rules, rules.root, arguments, &Path::Root, &mut |id, value, path| {
        // An alternative that takes any object is there to take what the others refuse.
        let has_named_keys = rules
            .taking(id, JsonType::Object)
            .all(|(_, rule)| rule.kind.is_some() && !rule.properties.is_empty());
        let Some(object) = value.as_object().filter(|_| has_named_keys) else { return };
        let is_named =
            |key: &str| rules.alternatives(id).any(|(_, rule)| rule.property(key).is_some());
        let keys: Vec<String> = object
            .iter()
            .filter(|(key, item)| !item.is_null() && is_named(key))
            .map(|(key, _)| key.clone())
            .collect();
        let object = ProbedObject { arguments, place: path.place(), probe };
        let as_sent = || object.errors_with(&Value::to_string).unwrap_or_default();
        let errors = compares_errors.then(as_sent);
        if !checked.insert((id, keys.clone(), errors.clone())) {
            return;
        }
        let (errors, mut reported) = (errors.unwrap_or_else(as_sent), Vec::new());
        for key in keys.iter().filter(|_| !errors.is_empty()) {
            if let Some(cause) =
                object.cause_of_loss(key, &errors).filter(|cause| !reported.contains(cause))
            {
                problems.add(|| describe(rules, id, path, key, cause));
                reported.push(cause);
            }
        }
    });
    problems
}

struct ProbedObject<'a> {
    arguments: &'a Value,
    place: Place,
    probe: &'a Probe<'a>,
}

impl ProbedObject<'_> {
    /// The errors that are swallowed with the object written anew, if the decode succeeds.
    fn errors_with(&self, replace: &dyn Fn(&Value) -> String) -> Option<Vec<Swallowed>> {
        self.probe.with_replacement(self.arguments, &self.place, replace)?.ok()
    }

    /// Which of the errors swallowed for the object `as_sent` keeps `key` from the tool, if any does.
    fn cause_of_loss<'e>(&self, key: &str, as_sent: &'e [Swallowed]) -> Option<&'e Swallowed> {
        let mut errors = self.errors_with(&|object| with_last(object, key, &object[key]))?;
        if !errors.iter().any(|error| matches!(error, Swallowed::DuplicateField(_))) {
            // Serde stopped at a wrong value before it came to the second key.
            errors = self.errors_with(&|object| with_first(object, key, NONSENSE_VALUE))?;
        }
        let mut counts = HashMap::<&Swallowed, isize>::new();
        for (list, step) in [(as_sent, 1), (&errors, -1)] {
            for error in list {
                *counts.entry(error).or_default() += step;
            }
        }
        as_sent.iter().rfind(|error| counts[error] > 0)
    }
}

/// `object` as JSON that ends in `key` once more, so that serde decodes all the rest as before.
fn with_last(object: &Value, key: &str, value: &Value) -> String {
    let mut json = object.to_string();
    json.pop();
    format!("{json},{}:{value}}}", Value::from(key))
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
        Swallowed::DuplicateField(field) => {
            (path.short_place(), format!("`{field}` is given under two names; give it once"))
        }
    }
}
