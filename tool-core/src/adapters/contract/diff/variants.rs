//! Tells which variant of a union of objects has become which.

use serde_json::Value;

use crate::arguments::validator::{Property, Rule, RuleId, Rules};

/// The keys that have only one value, each with that value.
fn tags<'a>(rules: &'a Rules, form: &'a Rule) -> impl Iterator<Item = (&'a str, Value)> {
    form.properties.iter().filter_map(|it| match rules.rule(it.rule).choices.as_deref()? {
        [tag] => Some((it.key.as_str(), tag.to_value())),
        _ => None,
    })
}

/// Keeps those of `others` that take the tags of `form` and have the most of its keys. If none has
/// any, it keeps those that name no keys.
pub(super) fn keep_closest(from: &Rules, form: &Rule, to: &Rules, others: &mut Vec<&Rule>) {
    others.retain(|other| {
        tags(from, form)
            .all(|(key, tag)| other.named(key).is_none_or(|it| takes(to, it.rule, &tag)))
    });
    let shared = |it: &Rule| form.properties.iter().filter_map(|own| it.named(&own.key)).count();
    let most = others.iter().map(|it| shared(it)).max();
    others.retain(|it| {
        if most == Some(0) { it.properties.is_empty() } else { Some(shared(it)) == most }
    });
}

/// A variant's first tag, or else its keys.
pub(super) fn label(rules: &Rules, form: &Rule) -> String {
    let keys = || form.properties.iter().map(|it| format!("`{}`", it.key)).collect::<Vec<_>>();
    tags(rules, form)
        .next()
        .map_or_else(|| keys().join(", "), |(key, tag)| format!("`{key}` {tag}"))
}

/// The keys that all of `others` require with one type, and `form` does not.
pub(super) fn lacking<'a>(
    from: &Rules,
    form: &Rule,
    to: &Rules,
    others: &[&'a Rule],
) -> Vec<&'a String> {
    let types = |rules: &Rules, form: &Rule, key: &str| {
        Some(
            rules
                .alternatives(required(form, key)?.rule)
                .map(|(_, it)| it.kind)
                .collect::<Vec<_>>(),
        )
    };
    let keys = others.iter().take(1).flat_map(|it| &it.properties).map(|it| &it.key);
    let lacking = keys.filter(|key| {
        let common = types(to, others[0], key);
        let is_common = common.is_some() && others.iter().all(|it| types(to, it, key) == common);
        is_common && types(from, form, key) != common
    });
    lacking.collect()
}

pub(super) fn required<'a>(rule: &'a Rule, key: &str) -> Option<&'a Property> {
    rule.property(key).filter(|property| property.required)
}

pub(super) fn takes(rules: &Rules, id: RuleId, value: &Value) -> bool {
    rules.admits(id, value) || rules.rule(id).value_aliases.iter().any(|(alias, _)| value == alias)
}
