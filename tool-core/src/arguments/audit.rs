//! Finds an author's mistakes that show only once a parameter's type has a schema.

use serde_json::Value;

use super::check::Check;
use super::json::JsonType;
use super::rule::{Property, Rules};
use crate::schema::{CONSTRAINTS, ExactSchema, Origin};

/// Refuses constraints that could not hold, and drops the defaults that a call could not send.
pub(super) fn audit(exact: &ExactSchema, rules: &mut Rules) -> Result<(), String> {
    let parameters = rules.rule(rules.root).properties.iter();
    for parameter in parameters.filter(|_| exact.origin() == Origin::RustType) {
        let schema = exact.root.get("properties").map(|all| &all[&parameter.key]);
        if let Some(Value::Array(constraints)) = schema.map(|schema| &schema[CONSTRAINTS]) {
            constraint_error(rules, parameter, constraints).map_or(Ok(()), Err)?;
        }
    }
    let mut properties = rules.by_id.iter().flat_map(|rule| &rule.properties);
    if let Some(property) = properties.find(|it| it.has_hosts_default && breaks_its_rule(rules, it))
    {
        let (key, default) = (&property.key, property.default.clone().unwrap_or_default());
        return Err(format!(
            "the default of `{key}`, {default}, no longer fits; in `map_schema`, give it a `default` that does"
        ));
    }
    // A Rust type runs with its default whatever the schema says, so a hook has to see it.
    for id in (0..rules.by_id.len()).filter(|_| exact.origin() != Origin::RustType) {
        for index in 0..rules.rule(id).properties.len() {
            if breaks_its_rule(rules, &rules.rule(id).properties[index]) {
                rules.by_id[id].properties[index].default = None;
            }
        }
    }
    Ok(())
}

fn breaks_its_rule(rules: &Rules, property: &Property) -> bool {
    let default = property.default.as_ref();
    default.is_some_and(|default| !Check::new(rules).admits(property.rule, default))
}

/// Why a value could reach the tool without meeting these constraints.
fn constraint_error(rules: &Rules, parameter: &Property, constraints: &[Value]) -> Option<String> {
    let (key, id) = (&parameter.key, parameter.rule);
    let takes = |kind| rules.taking(id, kind).next().is_some();
    // A decimal type says by a pattern that its strings are numbers, and the range holds for them.
    let takes_any_text = rules
        .taking(id, JsonType::String)
        .any(|(_, rule)| rule.choices.is_none() && rule.pattern.is_none());
    let unsuited = constraints.iter().find_map(|constraint| match constraint.as_str()? {
        "range" if !takes(JsonType::Integer) => Some(("range", "is no number")),
        "range" if takes_any_text => Some(("range", "can also be a string")),
        "length"
            if ![JsonType::String, JsonType::Array, JsonType::Object].into_iter().any(takes) =>
        {
            Some(("length", "is no string, array or object"))
        }
        "pattern" if !takes(JsonType::String) => Some(("pattern", "is no string")),
        _ => None,
    });
    if let Some((option, reason)) = unsuited {
        return Some(format!(
            "`{option}` cannot hold for `{key}`, which {reason} in JSON; remove it, and check the value in the tool"
        ));
    }
    let default = parameter.default.as_ref().filter(|_| breaks_its_rule(rules, parameter))?;
    if parameter.has_hosts_default {
        return None;
    } else if constraints.contains(&"with".into()) {
        return Some(format!(
            "the default of `{key}`, {default}, is not what a model could send; beside `with`, write a value that its function takes"
        ));
    }
    Some(format!(
        "the default of `{key}`, {default}, breaks its constraints; choose one that meets them, or make the parameter an `Option`"
    ))
}
