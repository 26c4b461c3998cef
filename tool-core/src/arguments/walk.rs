//! Visits parsed arguments together with their rules.

use serde_json::Value;

use super::Rules;
use super::aliases::Aliases;
use super::check::Check;
use super::path::Path;
use super::rule::{RuleId, Scalar};

/// Shows `visit` each value that has a rule, outer ones first.
pub(super) fn walk(
    rules: &Rules,
    id: RuleId,
    value: &Value,
    path: &Path<'_>,
    visit: &mut dyn FnMut(RuleId, &Value, &Path<'_>),
) {
    visit(id, value, path);
    if Scalar::of(value).is_some() {
        return;
    }
    let Some((_, rule)) = Check::new(rules, &Aliases::default()).intended(id, value) else {
        return;
    };
    let step = if rule.leading_items.is_empty() { Path::Item } else { Path::Position };
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        walk(rules, rule.item(index), item, &step(path, index), visit);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        if let Some(id) = rule.entry(key) {
            walk(rules, id, item, &Path::Key(path, key), visit);
        }
    }
}
