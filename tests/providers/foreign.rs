//! Schemas that were written by hand or by another generator.

use serde_json::{Value, json};
use tool_core::{Format, Registry, ToolCall};

use crate::gallery::sent;
use crate::limits::registry;
use crate::rules::{Rules, violations};
use crate::rules_fail::holding;

async fn takes(tools: &Registry, arguments: &Value) -> bool {
    !tools.execute(&ToolCall::from_value("t0", arguments)).await.is_error()
}

/// Every provider takes `schema` as a parameter and lets `good` through. The tool refuses `bad`.
async fn check(schema: Value, good: Value, bad: Value) {
    let tools = registry([holding(schema.clone())]);
    let [good, bad] = [good, bad].map(|a| json!({"a": a}));
    for (format, rules) in [
        (Format::Gemini, Rules::Gemini),
        (Format::AnthropicStrict, Rules::AnthropicStrict),
        (Format::OpenAiChatStrict, Rules::OpenAiStrict),
    ] {
        let (sent, strict) = sent(&tools, format);
        let rules = if strict { rules } else { Rules::Gemini };
        assert_eq!(violations(rules, &sent), [""; 0], "{sent}");
        assert!(jsonschema::is_valid(&sent, &good), "{sent}");
    }
    assert!(takes(&tools, &good).await, "{schema} refuses {good}");
    assert!(!takes(&tools, &bad).await, "{schema} takes {bad}");
}

fn portable(schema: Value) -> Value {
    sent(&registry([schema]), Format::Anthropic).0
}

#[tokio::test]
async fn older_spellings_reach_every_provider_in_a_form_that_it_takes() {
    let flag = json!({"type": "boolean"});
    for (schema, good, bad) in [
        (json!({"type": "number", "minimum": 0, "exclusiveMinimum": true}), json!(1), json!(0)),
        (json!({"type": "number", "maximum": 1, "exclusiveMaximum": false}), json!(1), json!(2)),
        (json!({"type": "string", "nullable": true}), json!(null), json!([])),
        (json!({"type": "array", "items": [flag]}), json!([true]), json!([1])),
        (
            json!({"type": "array", "items": [flag], "additionalItems": false}),
            json!([true]),
            json!([true, 1]),
        ),
        (
            json!({"type": "object", "properties": {}, "required": ["b"]}),
            json!({"b": 1}),
            json!({}),
        ),
        (json!({"type": "object", "dependencies": {"b": ["c"]}}), json!({"c": 1}), json!({"b": 1})),
        (
            json!({"type": "object", "dependentSchemas": {"b": {"minProperties": 2}}}),
            json!({"c": 1}),
            json!({"b": 1}),
        ),
    ] {
        check(schema, good, bad).await;
    }
}

#[tokio::test]
async fn a_generators_slips_do_not_fail_the_request() {
    let unset =
        json!({"type": "string", "description": null, "enum": null, "minLength": null, "title": 5});
    assert_eq!(portable(holding(unset))["properties"]["a"], json!({"type": "string"}));
    let named = json!({"b": {"type": "boolean"}});
    for (schema, good, bad) in [
        (json!({"type": "object", "properties": []}), json!({"b": 1}), json!(1)),
        (json!({"type": "object", "properties": {}}), json!({"b": 1}), json!(1)),
        (
            json!({"type": "object", "properties": named, "required": ["b", "b"]}),
            json!({"b": true}),
            json!({}),
        ),
    ] {
        check(schema, good, bad).await;
    }
}

#[tokio::test]
async fn constraints_that_meet_in_an_all_of_all_hold() {
    let needs = |key, other| json!({"if": {"required": [key]}, "then": {"required": [other]}});
    let with = |key: &str, other| json!({"dependentRequired": {key: [other]}});
    let first = |place| json!({"prefixItems": [place]});
    let unique = |flag| json!({"uniqueItems": flag});
    for (kind, both, good, bad) in [
        ("object", [needs("b", "c"), needs("d", "e")], json!({"d": 1, "e": 1}), json!({"d": 1})),
        ("object", [with("b", "c"), with("d", "e")], json!({"d": 1, "e": 1}), json!({"d": 1})),
        (
            "array",
            [first(json!({"minimum": 1})), first(json!({"maximum": 2}))],
            json!([2]),
            json!([3]),
        ),
        ("array", [unique(false), unique(true)], json!([1, 2]), json!([1, 1])),
    ] {
        check(json!({"type": kind, "allOf": both}), good, bad).await;
    }
}

#[tokio::test]
async fn a_key_that_only_a_condition_names_is_known() {
    let schema = json!({
        "type": "object",
        "properties": {"gift": {"type": "boolean"}},
        "if": {"properties": {"gift": {"const": true}}},
        "then": {"properties": {"card": {"type": "string"}}},
    });
    check(schema, json!({"gift": true, "card": "Hi"}), json!({"gift": true, "crad": "Hi"})).await;
}

#[tokio::test]
async fn what_the_portable_form_cannot_carry_is_said_in_words() {
    let word = json!({"type": "string", "pattern": "(?i)^red$"});
    check(word.clone(), json!("RED"), json!("blue")).await;
    assert_eq!(
        portable(holding(word))["properties"]["a"],
        json!({"type": "string", "description": "Must match `(?i)^red$`."})
    );
    let root = json!({"type": "object", "properties": {"a": {}}, "not": {"required": ["a"]}});
    assert_eq!(portable(root)["description"], r#"JSON Schema `not`: {"required":["a"]}."#);
}

#[test]
fn the_titles_of_choices_describe_them() {
    let choices = json!({"oneOf": [{"const": "a", "title": "Apple"}, {"const": "b"}]});
    assert_eq!(portable(holding(choices))["properties"]["a"]["description"], r#"- "a": Apple"#);
}

#[tokio::test]
async fn a_constraint_beside_a_recursive_reference_holds_at_any_depth_of_a_small_schema() {
    let child = json!({"$ref": "#", "minProperties": 1});
    let tools = registry([json!({
        "type": "object",
        "properties": {"left": child, "right": child, "n": {"type": "integer"}},
    })]);
    let size = sent(&tools, Format::Anthropic).0.to_string().len();
    assert!(size < 1000, "{size} bytes");
    let deep = |leaf| (0..100).fold(leaf, |inner, _| json!({"left": inner}));
    assert!(takes(&tools, &deep(json!({"n": 1}))).await);
    assert!(!takes(&tools, &deep(json!({}))).await);
}
