//! Whatever the streaming validator lets through, the full check admits.
//!
//! The public API does not tell which of the two decided, so this test stands inside the crate.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::StreamingValidator;
use crate::arguments::aliases::Aliases;
use crate::arguments::check::Check;
use crate::arguments::{Rules, text};
use crate::schema::{ExactSchema, Origin};

const MAX_DEPTH: usize = 4;

/// JSON as text, so that an object can have a key twice.
fn json_text() -> impl Strategy<Value = String> {
    let scalars = r#"null true -1 0 1 2 3 2.0 2.5 4294967296 "" "a" "ab" "é😀" "2" "3""#;
    let scalar = prop::sample::select(scalars.split(' ').map(String::from).collect::<Vec<_>>());
    scalar.prop_recursive(4, 8, 2, |inner| {
        let entry = ("[abc]", inner.clone()).prop_map(|(key, value)| format!(r#""{key}":{value}"#));
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(","))),
            prop::collection::vec(entry, 0..4)
                .prop_map(|entries| format!("{{{}}}", entries.join(","))),
        ]
    })
}

fn schema() -> impl Strategy<Value = Value> {
    let leaves = prop::sample::select(vec![
        json!({}),
        json!({"type": ["boolean", "null"]}),
        json!({"type": "integer", "format": "uint32"}),
        json!({"type": "integer", "minimum": 0, "exclusiveMaximum": 2}),
        json!({"type": "integer", "multipleOf": 2}),
        json!({"type": ["number", "string"], "maximum": 2}),
        json!({"type": "string", "minLength": 2, "maxLength": 2}),
        json!({"type": "string", "pattern": "^a"}),
        json!({"enum": ["a", 1, [1]]}),
        json!({"not": {"const": 1}}),
    ]);
    leaves.prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), inner, 0..9_usize).prop_map(|(a, b, form)| {
            json!([
                {"type": "array", "items": a, "minItems": 1},
                {"type": "array", "items": a, "uniqueItems": true},
                {"type": "array", "prefixItems": [a], "items": b, "maxItems": 2},
                {"type": "array", "contains": a},
                {"type": "object", "additionalProperties": a, "maxProperties": 2},
                {"type": "object", "properties": {"a": a, "b": b}, "required": ["a"]},
                {"type": "object", "properties": {"a": a}, "patternProperties": {"[ab]": b}},
                {"type": "object", "properties": {"a": a}, "additionalProperties": b},
                {"anyOf": [a, b]},
            ])[form]
                .take()
        })
    })
}

#[test]
fn it_is_sure_only_of_what_the_full_check_admits() {
    let config = Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let passed = std::cell::Cell::new(0);
    let cases = (schema(), prop::collection::vec(json_text(), 30));
    let outcome = TestRunner::new(config).run(&cases, |(schema, values)| {
        let schema = json!({"type": "object", "properties": {"v": schema}, "required": ["v"]});
        let rules = Rules::compile(&ExactSchema::new(&schema, Origin::RustType)).unwrap();
        for value in values {
            let (json, validator) =
                (format!(r#"{{"v":{value}}}"#), StreamingValidator::new(&rules, MAX_DEPTH));
            if validator.decode::<Value>(&json).is_ok() && !validator.needs_full_check() {
                let arguments = text::parse(&json, MAX_DEPTH).map_err(TestCaseError::fail)?;
                let problems = Check::new(&rules, &Aliases::default()).problems(&arguments);
                prop_assert!(problems.is_empty(), "{json}: {}", problems.into_message());
                passed.set(passed.get() + 1);
            }
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(passed.get() > 1000, "only {} values took the quick way", passed.get());
}
