//! Holds verdicts against another validator, and against values that `diff` did not generate.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};
use tool_core::contract::Verdict;

use crate::diff_inputs;

/// Builds a schema from a list of choices, so that changing one choice makes a similar schema.
fn schema(choices: &[u8], depth: u32) -> Value {
    let [kind, first, second] = [0, 1, 2].map(|index| usize::from(choices[index]));
    let (left, right) = choices[3..].split_at((choices.len() - 3) / 2);
    let inner = |choices| schema(choices, depth - 1);
    let (mut schema, keywords) = match kind % if depth == 0 { 4 } else { 9 } {
        kind @ (0 | 1) => (
            json!({"type": (["integer", "number"][kind])}),
            json!([{"minimum": 0}, {"minimum": 2}, {"maximum": 3}, {"exclusiveMaximum": 3}, {"multipleOf": 2}, {"enum": [1, 2]}, {"not": {"const": 2}}, {}]),
        ),
        2 => (
            json!({"type": "string"}),
            json!([{"minLength": 1}, {"maxLength": 2}, {"pattern": "^a"}, {"pattern": "b$"}, {"enum": ["a", "ab"]}, {"enum": ["ab"]}, {}]),
        ),
        3 => (
            json!({}),
            json!([{"type": "boolean"}, {"type": ["string", "null"]}, {"minimum": 1}, {}]),
        ),
        4 => (
            json!({"type": "array", "items": inner(left)}),
            json!([{"minItems": 1}, {"maxItems": 1}, {"uniqueItems": true}, {"prefixItems": [inner(right)]}, {}]),
        ),
        5 => (json!({"anyOf": [inner(left), inner(right)]}), json!([{}])),
        6 => (
            json!({"type": "object", "additionalProperties": inner(left)}),
            json!([{"maxProperties": 1}, {"properties": {"a": inner(right)}}, {"patternProperties": {"^b": inner(right)}}, {}]),
        ),
        _ => (
            json!({"type": "object", "properties": {"a": inner(left), "b": inner(right)}, "additionalProperties": false}),
            json!([{"required": ["a"]}, {"required": ["b"]}, {"dependentRequired": {"a": ["b"]}}, {"additionalProperties": true}, {"properties": {"a": inner(left)}}, {}]),
        ),
    };
    let keywords = keywords.as_array().unwrap();
    for choice in [first, second] {
        let more = keywords[choice % keywords.len()].as_object().unwrap().clone();
        schema.as_object_mut().unwrap().extend(more);
    }
    // A registry gives a required key a property, where JSON Schema would admit nothing.
    if schema["required"] == json!(["b"]) && schema["properties"].get("b").is_none() {
        schema["required"] = json!([]);
    }
    schema
}

/// Small values of every shape that those schemas speak of.
fn values() -> Vec<Value> {
    let scalars = json!([null, true, -1, 0, 1, 2, 2.5, 3, 4, "", "a", "b", "ab", "abb"]);
    let wrap = |value: &Value| {
        [
            json!([value]),
            json!([value, value]),
            json!({"a": value}),
            json!({"b": value}),
            json!({"c": value}),
        ]
    };
    let mut values = scalars.as_array().unwrap().clone();
    let pairs = values
        .iter()
        .flat_map(|a| values.iter().map(move |b| [json!([a, b]), json!({"a": a, "b": b})]));
    let pairs: Vec<Value> = pairs.flatten().collect();
    values.extend([json!([]), json!({})]);
    for _ in 0..2 {
        values.extend(values.iter().flat_map(wrap).collect::<Vec<_>>());
    }
    values.into_iter().chain(pairs).map(|value| json!({"v": value})).collect()
}

#[test]
fn no_compatible_change_breaks_a_call_and_every_call_is_a_proof() {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    };
    let (values, verdicts) = (values(), std::cell::RefCell::new(Vec::new()));
    let edits = (any::<[u8; 21]>(), select((0..21).chain(0..6).collect::<Vec<_>>()), any::<u8>());
    let outcome = TestRunner::new(config).run(&edits, |(choices, place, choice)| {
        let mut edited = choices;
        edited[place] = choice;
        let [old, new] = [choices, edited].map(
            |it| json!({"type": "object", "properties": {"v": schema(&it, 2)}, "required": ["v"]}),
        );
        let diff = diff_inputs(&old, &new);
        let [before, after] = [&old, &new].map(|it| jsonschema::validator_for(it).unwrap());
        let breaks = |call: &Value| before.is_valid(call) && !after.is_valid(call);
        if diff.is_ok() {
            prop_assert_eq!(values.iter().find(|it| breaks(it)), None, "{} to {}", old, new);
        }
        for call in diff.changes().iter().filter_map(|change| change.call.as_ref()) {
            prop_assert!(breaks(call), "{old} to {new}: {call}");
        }
        verdicts.borrow_mut().extend(diff.changes().first().map(|change| change.verdict));
        Ok(())
    });
    outcome.unwrap();
    // Calling everything unknown would be sound too.
    let count = |verdict| verdicts.borrow().iter().filter(|it| **it == verdict).count();
    let counts = [Verdict::Compatible, Verdict::Breaking, Verdict::Unknown].map(count);
    assert!(counts[0] > 20 && counts[1] > 50 && counts[2] < 20, "{counts:?}");
}
