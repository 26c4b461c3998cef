//! Pairs the tools of two contracts, and compares all but their schemas.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value;

use super::change::Verdict::{Breaking, Compatible, Unknown, Wording};
use super::change::{Change, Diff};
use super::schemas::{input_changes, output_changes};
use crate::adapters::contract::document::{ALIASES, Contract, EXAMPLES, IS_TYPED};

/// Compares two contracts. An object that lists its keys counts as closed.
///
/// Repairs do not count, and a tool or parameter that lives on as an alias is not gone. A union
/// that changes around a `format` that cannot be checked is an unknown change.
pub fn diff(old: &Contract, new: &Contract) -> Diff {
    let mut all = Vec::new();
    let mut add = |name: &String, mut changes: Vec<Change>| {
        changes.sort_by_key(|change| Reverse(change.verdict));
        all.extend(changes.into_iter().map(|change| Change { tool: name.clone(), ..change }));
    };
    for (name, before) in &old.tools {
        let mut changes = match find(new, name) {
            Some(after) => tool_changes(before, after),
            None => vec![Change::new(Breaking, "the tool is gone, with no alias")],
        };
        let heir = find(new, name);
        for alias in aliases(before).filter(|_| heir.is_some()) {
            if find(new, alias) != heir {
                changes.push(Change::new(Breaking, format!("its alias `{alias}` is gone")));
            }
        }
        add(name, changes);
    }
    for (name, after) in &new.tools {
        if !old.tools.keys().any(|known| known == name || find(new, known) == Some(after)) {
            add(name, vec![Change::new(Compatible, "the tool is new")]);
        }
    }
    Diff(all)
}

/// The tool that a call of `name` reaches.
fn find<'a>(contract: &'a Contract, name: &str) -> Option<&'a Value> {
    let by_alias = || contract.tools.values().find(|tool| aliases(tool).any(|it| it == name));
    contract.tools.get(name).or_else(by_alias)
}

fn aliases(tool: &Value) -> impl Iterator<Item = &str> {
    tool["_meta"][ALIASES].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn tool_changes(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = input_changes(old, new);
    changes.extend(output_changes(&old["outputSchema"], &new["outputSchema"]));
    let annotations = differences(&old["annotations"], &new["annotations"]);
    let meta = differences(&old["_meta"], &new["_meta"]);
    for (key, before, after) in differences(old, new).chain(annotations) {
        let verdict = match key {
            "inputSchema" | "outputSchema" | "annotations" | "_meta" => continue,
            "title" | "description" => {
                changes.push(Change::new(Wording, format!("its {key} changed")));
                continue;
            }
            "readOnlyHint" if *before == true => {
                changes.push(Change::new(Breaking, "it is no longer read-only"));
                continue;
            }
            "name" | "icons" => Compatible,
            "execution" if after["taskSupport"] != "required" => Compatible,
            _ if key.ends_with("Hint") => Compatible,
            // A later version of MCP may have a field that asks something of callers.
            _ => Unknown,
        };
        changes.push(Change::new(verdict, replaced(key, before, after)));
    }
    changes.extend(meta.filter_map(|(key, before, after)| match key {
        IS_TYPED => None,
        EXAMPLES => Some(Change::new(Wording, "its examples changed")),
        _ => Some(Change::new(Compatible, replaced(key, before, after))),
    }));
    changes
}

/// The keys under which two objects differ, each with both values.
fn differences<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
    let pairs =
        keys.collect::<BTreeSet<_>>().into_iter().map(|key| (key.as_str(), &old[key], &new[key]));
    pairs.filter(|(_, before, after)| before != after)
}

fn replaced(key: &str, before: &Value, after: &Value) -> String {
    let shown = |value: &Value| match value {
        Value::Null => "unset".into(),
        _ => crate::tool::wording::clip(&value.to_string()).into_owned(),
    };
    format!("`{key}` was {}, and is now {}", shown(before), shown(after))
}
