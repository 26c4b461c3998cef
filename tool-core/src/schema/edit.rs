//! A host's changes to the schema of a Rust type.

use serde_json::Value;

use super::exact::ExactSchema;
use super::keywords::HOSTS_DEFAULT;
use super::portable::drop_optional_nulls;

/// What `edit` makes of the schema. It gets the shape that a model is shown, with nothing left out.
pub(crate) fn edited(exact: &ExactSchema, edit: impl FnOnce(&mut Value)) -> Value {
    let mut root = exact.root.clone();
    drop_optional_nulls(&mut root);
    let before = Value::Object(root);
    let mut after = before.clone();
    edit(&mut after);
    mark_hosts_defaults(&mut after, &before);
    after
}

/// Marks the default of each property that now asks for something else, or has another default.
fn mark_hosts_defaults(after: &mut Value, before: &Value) {
    let items = after.as_array_mut().into_iter().flatten();
    items.enumerate().for_each(|(index, item)| mark_hosts_defaults(item, &before[index]));
    for (keyword, value) in after.as_object_mut().into_iter().flatten() {
        mark_hosts_defaults(value, &before[keyword]);
        let properties = value.as_object_mut().filter(|_| keyword == "properties");
        for (key, property) in properties.into_iter().flatten() {
            let Value::Object(property) = property else { continue };
            let old = &before[keyword][key];
            let has_changed =
                property.iter().any(|(word, new)| word != "description" && *new != old[word]);
            if has_changed && property.get("default").is_some_and(|default| !default.is_null()) {
                property.insert(HOSTS_DEFAULT.into(), true.into());
            }
        }
    }
}
