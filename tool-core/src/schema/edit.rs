//! A host's changes to the schema of a Rust type.

use serde_json::Value;

use super::exact::ExactSchema;
use super::keywords::{ALIASES, HOSTS_DEFAULT, NULL_IS_A_VALUE, PAGE_CURSOR, UNUSABLE};
use super::node::{Node, list};
use super::portable::drop_optional_nulls;

/// What an edit that replaces a whole property still keeps of it.
const KEPT: [&str; 4] = ["writeOnly", ALIASES, NULL_IS_A_VALUE, PAGE_CURSOR];

/// What `edit` makes of the schema. It gets the exact form, with optional keys as a model sees them.
pub(crate) fn edited(exact: &ExactSchema, edit: impl FnOnce(&mut Value)) -> Value {
    let mut root = exact.root.clone();
    drop_optional_nulls(&mut root);
    let mut after = Value::Object(root.clone());
    // With a flattened enum the keys are in its forms, and an edit at the root reaches them all.
    root.entry("properties").or_insert_with(|| {
        exact.properties().map(|(key, property)| (key.clone(), property.clone())).collect()
    });
    let before = Value::Object(root);
    edit(&mut after);
    if let (Err(reason), Value::Object(root)) = (reconcile(&mut after, &before), &mut after) {
        root.entry(UNUSABLE).or_insert(reason.into());
    }
    after
}

/// Makes each edited property agree with the type that will read it, or says why it cannot.
fn reconcile(after: &mut Value, before: &Value) -> Result<(), String> {
    for (index, item) in after.as_array_mut().into_iter().flatten().enumerate() {
        reconcile(item, &before[index])?;
    }
    let Value::Object(node) = after else { return Ok(()) };
    node.iter_mut().try_for_each(|(keyword, value)| reconcile(value, &before[keyword]))?;
    let (Some(known), required) =
        (before["properties"].as_object(), list(node, "required").to_vec())
    else {
        return Ok(());
    };
    let Some(Value::Object(properties)) = node.get_mut("properties") else { return Ok(()) };
    let mut needed = before["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(key) = needed.find(|&key| known.contains_key(key) && !properties.contains_key(key))
    {
        return Err(format!(
            "`map_schema` removes `{key}`, which the tool needs; to fix its value, give it a `const`"
        ));
    }
    for (key, property) in properties {
        let Value::Object(property) = property else { continue };
        match known.get(key) {
            _ if property.get("enum").and_then(Value::as_array).is_some_and(Vec::is_empty) => {
                return Err(format!(
                    "`map_schema` leaves `{key}` no choice; give it at least one, or leave the tool out"
                ));
            }
            Some(old) => reconcile_property(property, old, required.contains(&key.as_str().into())),
            // Indexing a `Value` adds the key, so a misspelt one would leave the real one unchecked.
            None if !property.contains_key("type") => {
                return Err(format!(
                    "`map_schema` edits `{key}`, which the tool does not have; check the spelling, or pass over the tools whose `schema()` lacks it"
                ));
            }
            None => {}
        }
    }
    Ok(())
}

fn reconcile_property(property: &mut Node, old: &Value, is_required: bool) {
    // The type still fills in its default, so that has to be shown and to fit.
    for keyword in KEPT.into_iter().chain((!is_required).then_some("default")) {
        if let Some(value) = old.get(keyword) {
            property.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    let has_changed = property.iter().any(|(word, new)| word != "description" && *new != old[word]);
    if has_changed && property.get("default").is_some_and(|default| !default.is_null()) {
        property.insert(HOSTS_DEFAULT.into(), true.into());
    }
}
