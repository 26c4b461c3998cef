//! Gemini takes the portable form, except for a `$ref` loop that has no optional property or
//! possibly empty array in it.

use std::collections::HashSet;

use serde_json::Value;

use super::lower::walk;
use crate::schema::{Node, append_description, list, notes, take};

/// The schema with a way out of every loop. What it no longer requires, it says in words.
pub(crate) fn gemini(mut portable: Value) -> Value {
    let Some(Value::Object(definitions)) = portable.get_mut("$defs") else { return portable };
    let looping = looping(definitions);
    for (name, definition) in definitions {
        if let Value::Object(definition) = definition
            && looping.contains(name)
        {
            walk(definition, 0, &mut |node, _| loosen(node, &looping));
        }
    }
    portable
}

/// The definitions from which required steps alone lead on for ever.
fn looping(definitions: &Node) -> HashSet<String> {
    let mut names: HashSet<String> = definitions.keys().cloned().collect();
    loop {
        let still: HashSet<String> =
            names.iter().filter(|name| leads_to(&definitions[*name], &names)).cloned().collect();
        if still.len() == names.len() {
            return names;
        }
        names = still;
    }
}

/// Whether required steps alone lead from `schema` to one of the named definitions.
fn leads_to(schema: &Value, names: &HashSet<String>) -> bool {
    let Value::Object(node) = schema else { return false };
    let target = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs/"));
    let mut required = list(node, "required").iter().filter_map(Value::as_str);
    target.is_some_and(|name| names.contains(name))
        || list(node, "anyOf").iter().any(|option| leads_to(option, names))
        || required.any(|key| leads_to(&schema["properties"][key], names))
        || items_lead_to(node, names)
}

fn items_lead_to(node: &Node, names: &HashSet<String>) -> bool {
    let mut items = list(node, "prefixItems").iter().chain(node.get("items"));
    node.get("minItems").is_some_and(|min| *min != 0) && items.any(|item| leads_to(item, names))
}

fn loosen(node: &mut Node, looping: &HashSet<String>) {
    if items_lead_to(node, looping) {
        notes::keep_only(node, |keyword, _| keyword != "minItems");
    }
    let Some(properties) = node.get("properties") else { return };
    let (loose, kept): (Vec<Value>, Vec<Value>) = list(node, "required")
        .iter()
        .cloned()
        .partition(|key| key.as_str().is_some_and(|key| leads_to(&properties[key], looping)));
    if !loose.is_empty() {
        let keys: Vec<String> = loose.iter().map(Value::to_string).collect();
        append_description(node, &format!("Always give {}.", keys.join(", ")));
        take(node, "required");
        node.extend((!kept.is_empty()).then(|| ("required".into(), kept.into())));
    }
}
