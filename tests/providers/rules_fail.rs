//! The checker finds each kind of schema that providers refuse.

use serde_json::{Map, Value, json};

use crate::rules::Rules::{AnthropicStrict, Gemini, OpenAiStrict, Portable};
use crate::rules::{Rules, violations};

pub fn object(properties: impl IntoIterator<Item = (String, Value)>, required: bool) -> Value {
    let properties = Map::from_iter(properties);
    let required: Vec<&String> = properties.keys().filter(|_| required).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn holding(schema: Value) -> Value {
    object([("a".into(), schema)], true)
}

pub fn many(count: usize, schema: &Value, required: bool) -> Value {
    object((0..count).map(|index| (format!("p{index}"), schema.clone())), required)
}

#[track_caller]
fn breaks(rules: Rules, schema: &Value, rule: &str) {
    let found = violations(rules, schema);
    assert!(found.iter().any(|it| it == rule), "{rules:?} finds {found:?} in {schema}");
}

#[test]
fn faults_that_every_provider_refuses() {
    let string = json!({"type": "string"});
    for rules in [Portable, AnthropicStrict, OpenAiStrict, Gemini] {
        assert_eq!(violations(rules, &holding(string.clone())), [""; 0]);
        breaks(rules, &string, "an object at the root");
        breaks(rules, &json!({"type": "object", "oneOf": [{}]}), "no oneOf at the root");
        for (schema, rule) in [
            (json!(true), "no boolean subschema"),
            (json!({"type": "number", "exclusiveMinimum": true}), "valid JSON Schema"),
            (json!({"type": "array", "prefixItems": [string]}), "items in every array"),
            (json!({"type": "object"}), "properties in objects"),
            (json!({"type": "object", "required": ["b"]}), "required keys declared"),
            (json!({"type": ["string", "null"]}), "one type"),
            (json!({"$schema": "urn:draft"}), "no $schema"),
            (json!({"default": null}), "no null default"),
            (json!({"type": "integer", "format": "uint"}), "formats on strings only"),
            (json!({"$ref": "other.json"}), "local references"),
            (json!({"$ref": "#", "description": "Again."}), "nothing beside $ref"),
        ] {
            breaks(rules, &holding(schema), rule);
        }
    }
}

#[test]
fn faults_that_both_strict_modes_refuse() {
    for rules in [AnthropicStrict, OpenAiStrict] {
        for (schema, rule) in [
            (json!({}), "typed nodes"),
            (json!({"type": "object", "properties": {}}), "closed objects"),
            (json!({"oneOf": [{"type": "string"}]}), "no oneOf"),
            (json!({"type": "string", "anyOf": [{"type": "string"}]}), "no type beside anyOf"),
            (json!({"type": "string", "minLength": 1}), "no minLength"),
            (json!({"type": "string", "format": "ip"}), "known formats"),
            (json!({"type": "array", "uniqueItems": true}), "no uniqueItems"),
            (json!({"type": "array", "enum": [[1]]}), "scalar enums"),
        ] {
            breaks(rules, &holding(schema), rule);
        }
    }
}

#[test]
fn faults_of_one_dialect() {
    let flag = json!({"type": "boolean"});
    let deep = (0..10).fold(flag.clone(), |inner, _| holding(inner));
    let again = json!({"type": "array", "items": {"$ref": "#"}});
    for (rules, schema, rule) in [
        (AnthropicStrict, json!({"type": "integer", "minimum": 0}), "no minimum"),
        (AnthropicStrict, json!({"type": "array", "minItems": 2}), "minItems of 0 or 1"),
        (AnthropicStrict, json!({"type": "string", "pattern": r"\bx"}), "simple patterns"),
        (AnthropicStrict, again.clone(), "no recursion"),
        (AnthropicStrict, many(24, &flag, false), "fewer than 24 optional parameters"),
        (AnthropicStrict, many(16, &json!({"anyOf": [flag]}), true), "fewer than 16 unions"),
        (OpenAiStrict, many(1, &flag, false), "every property required"),
        (OpenAiStrict, json!({"type": "string", "format": "uri"}), "known formats"),
        (OpenAiStrict, json!({"type": "boolean", "default": true}), "no default"),
        (OpenAiStrict, deep, "at most 10 levels"),
        (OpenAiStrict, many(5000, &flag, false), "at most 5000 properties"),
        (OpenAiStrict, json!({"enum": (0..1001).collect::<Value>()}), "at most 1000 enum values"),
        (Gemini, json!({"anyOf": [flag, {"$ref": "#"}]}), "a way out of each loop"),
    ] {
        breaks(rules, &holding(schema), rule);
    }
    assert_eq!(violations(Gemini, &holding(again)), [""; 0]);
}
