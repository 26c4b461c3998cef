//! The keywords of one schema, from any draft or from a web API, in the spelling of draft 2020-12.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::keywords::PRIVATE;
use super::links::plain_links;
use super::node::{Node, take};
use super::origin::Origin;

/// The annotations of `raw`, and its constraints apart from references and combinators.
pub(super) fn own_keywords(raw: &Node, origin: Origin) -> (Node, Node) {
    let (mut notes, mut body, mut dependencies) = (Node::new(), Node::new(), Vec::new());
    for (keyword, value) in raw.iter().filter(|(keyword, value)| is_well_formed(keyword, value)) {
        let (target, keyword, value) = match keyword.as_str() {
            "description" if origin == Origin::RustType => {
                (&mut notes, "description", plain_links(value.as_str().unwrap_or_default()).into())
            }
            "description" | "title" | "default" | "examples" | "deprecated" | "readOnly"
            | "writeOnly" => (&mut notes, keyword.as_str(), value.clone()),
            private if PRIVATE.contains(&private) => (&mut notes, private, value.clone()),
            "example" => (&mut notes, "examples", json!([value])),
            "const" => (&mut body, "enum", json!([value])),
            "items" if value.is_array() => (&mut body, "prefixItems", value.clone()),
            "additionalItems" if raw.get("items").is_some_and(Value::is_array) => {
                (&mut body, "items", value.clone())
            }
            "unevaluatedProperties" => match other_keys(raw, value, origin) {
                Some(schema) => (&mut body, "additionalProperties", schema),
                None => continue,
            },
            // Alone these ask nothing, and they must not meet their partner from another schema.
            "if" if !raw.contains_key("then") && !raw.contains_key("else") => continue,
            "then" | "else" if !raw.contains_key("if") => continue,
            "minContains" | "maxContains" if !raw.contains_key("contains") => continue,
            "required" => (&mut body, "required", distinct_names(value)),
            "dependencies" | "dependentSchemas" => {
                dependencies.extend(value.as_object().into_iter().flatten().map(condition));
                continue;
            }
            // These either are read elsewhere, or would point nowhere once the schema is inlined.
            "$schema" | "$id" | "$anchor" | "$comment" | "$defs" | "definitions" | "$ref"
            | "allOf" | "anyOf" | "oneOf" | "additionalItems" | "discriminator" => continue,
            other => (&mut body, other, value.clone()),
        };
        target.insert(keyword.to_owned(), value);
    }
    if !dependencies.is_empty() {
        body.insert("allOf".into(), dependencies.into());
    }
    respell_flags(&mut body);
    (notes, body)
}

/// What `unevaluatedProperties` asks of the keys that are no property. Where other subschemas can
/// evaluate keys, that depends on the value, and so is enforced only for the simple ones of schemars.
fn other_keys(raw: &Node, unevaluated: &Value, origin: Origin) -> Option<Value> {
    const APPLICATORS: [&str; 7] =
        ["$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies"];
    let depends_on_the_value =
        origin != Origin::RustType && APPLICATORS.iter().any(|keyword| raw.contains_key(*keyword));
    match unevaluated {
        _ if raw.contains_key("additionalProperties") => None,
        Value::Bool(false) if depends_on_the_value => None,
        _ if depends_on_the_value => Some(true.into()),
        _ => Some(unevaluated.clone()),
    }
}

/// Generators write `null` for an unset keyword and `[]` for an empty map. One such value would
/// make a provider refuse the whole request.
pub(crate) fn is_well_formed(keyword: &str, value: &Value) -> bool {
    match keyword {
        "default" | "const" => true,
        "description" | "title" | "format" | "pattern" => value.is_string(),
        "enum" | "examples" | "required" | "prefixItems" => value.is_array(),
        "properties" | "patternProperties" | "dependentRequired" => value.is_object(),
        "deprecated" | "readOnly" | "writeOnly" | "uniqueItems" => value.is_boolean(),
        "minimum" | "maximum" | "multipleOf" | "minLength" | "maxLength" | "minItems"
        | "maxItems" | "minProperties" | "maxProperties" => value.is_number(),
        _ => !value.is_null(),
    }
}

fn distinct_names(names: &Value) -> Value {
    let mut seen = HashSet::new();
    let names = names.as_array().into_iter().flatten().filter_map(Value::as_str);
    names.filter(|name| seen.insert(*name)).collect()
}

/// What an object with `key` must also have, or fit.
fn condition((key, needs): (&String, &Value)) -> Value {
    let then = if needs.is_array() { json!({"required": needs}) } else { needs.clone() };
    json!({"if": {"required": [key]}, "then": then})
}

/// Rewrites the flags that schemas taken from descriptions of web APIs still use.
fn respell_flags(node: &mut Node) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if node.get(flag).is_some_and(Value::is_boolean)
            && take(node, flag) == Some(Value::Bool(true))
            && let Some(limit) = take(node, bound)
        {
            node.insert(flag.into(), limit);
        }
    }
    if take(node, "nullable") == Some(Value::Bool(true))
        && let Some(name @ Value::String(_)) = node.get_mut("type")
    {
        *name = json!([name, "null"]);
    }
}
