//! The schema of a Rust type, as schemars gives it.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};

use super::node::{Node, subschemas_mut, take};
use super::references::References;

/// The schema of `T` as schemars gives it.
pub(crate) fn raw_input<T: JsonSchema>() -> Schema {
    generate_input(&SchemaGenerator::into_root_schema_for::<T>)
}

/// What `describe` makes, with subschemas inlined where that is worth it.
pub(crate) fn generate_input(describe: &dyn Fn(SchemaGenerator) -> Schema) -> Schema {
    let mut settings = SchemaSettings::draft2020_12().for_deserialize();
    let mut schema = describe(settings.clone().into_generator());
    if is_worth_inlining(schema.as_value()) {
        settings.inline_subschemas = true;
        schema = describe(settings.clone().into_generator());
    }
    if has_default(schema.as_value()) {
        let mut again = describe(settings.into_generator());
        drop_changing_defaults(schema.ensure_object(), again.ensure_object());
    }
    schema
}

/// Schemars drops a field's constraints where its type, a newtype say, stays behind a reference.
/// But it unrolls recursive types as it inlines, which takes factorial time.
fn is_worth_inlining(schema: &Value) -> bool {
    const MAX_UNROLLED: usize = 4;
    let mut definitions = schema["$defs"].as_object().into_iter().flat_map(Map::values);
    let is_newtype =
        |it: &Value| !it["type"].is_null() && it["properties"].is_null() && it["enum"].is_null();
    match References::new(schema).count_recursive() {
        0 => definitions.next().is_some(),
        recursive => recursive <= MAX_UNROLLED && definitions.any(is_newtype),
    }
}

fn has_default(schema: &Value) -> bool {
    match schema {
        Value::Object(node) => node.contains_key("default") || node.values().any(has_default),
        Value::Array(schemas) => schemas.iter().any(has_default),
        _ => false,
    }
}

/// A default such as a fresh id is not the one that a call will get, so nobody is shown it.
fn drop_changing_defaults(node: &mut Node, again: &mut Node) {
    if node.get("default") != again.get("default") {
        take(node, "default");
    }
    for ((_, first), (_, second)) in subschemas_mut(node).into_iter().zip(subschemas_mut(again)) {
        if let (Value::Object(first), Value::Object(second)) = (first, second) {
            drop_changing_defaults(first, second);
        }
    }
}

pub(crate) fn output_generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().into_generator()
}
