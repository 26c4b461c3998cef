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
/// Repairs do not count, and a tool or parameter that lives on as an alias is not gone. The change
/// of a parameter is unknown if that has a keyword that is malformed or cannot be checked.
pub fn diff(old: &Contract, new: &Contract) -> Diff {
    let mut all = Vec::new();
    let mut add = |name: &String, mut changes: Vec<Change>| {
        changes.sort_by_key(|change| (Reverse(change.verdict), change.message.clone()));
        // Several variants may have the same key.
        changes.dedup_by(|one, other| one.message == other.message);
        all.extend(changes.into_iter().map(|change| Change { tool: name.clone(), ..change }));
    };
    for (name, before) in &old.tools {
        let Some(after) = find(new, name) else {
            add(name, vec![Change::new(Breaking, "the tool is gone, with no alias")]);
            continue;
        };
        let mut changes = tool_changes(before, after);
        for alias in aliases(before).filter(|alias| find(new, alias) != Some(after)) {
            changes.push(Change::new(Breaking, format!("its alias `{alias}` is gone")));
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
        let replaced = replaced(key, before, after);
        changes.push(match key {
            "inputSchema" | "outputSchema" | "annotations" | "_meta" => continue,
            "title" | "description" => Change::new(Wording, format!("its {key} changed")),
            "readOnlyHint" if *before == true => Change::new(Breaking, "it is no longer read-only"),
            "name" | "icons" => Change::new(Compatible, replaced),
            "execution" if after["taskSupport"] != "required" => Change::new(Compatible, replaced),
            _ if key.ends_with("Hint") => Change::new(Compatible, replaced),
            // A later version of MCP may have a field that asks something of callers.
            _ => Change::new(Unknown, replaced),
        });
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
