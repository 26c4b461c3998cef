//! Seeded property tests of decoding, with the `jsonschema` crate as the oracle.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tool_core::{Registry, ToolDescription, ToolResult};

use crate::arguments::Order;
use crate::run_time_schemas::echo;
use crate::{call_in, registry_with};

fn run(registry: &Registry, arguments: impl ToString) -> ToolResult {
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(call_in(registry, arguments))
}

fn scalar() -> impl Strategy<Value = Value> {
    let words = prop::sample::select(vec![
        "", "a", "A", "ab", "1", "2.5", "true", "null", "[1]", "{}", "é😀",
    ]);
    prop_oneof![
        any::<bool>().prop_map(Value::from),
        (-1..4).prop_map(Value::from),
        Just(json!(1.5)),
        words.prop_map(Value::from)
    ]
}

/// JSON without `null`, whose meaning under an optional key differs from JSON Schema's on purpose.
fn value() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(3, 8, 2, |inner| {
        let object = prop::collection::btree_map("[ab]", inner.clone(), 0..3);
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            object.prop_map(|it| json!(it))
        ]
    })
}

fn schema() -> impl Strategy<Value = Value> {
    let leaves = prop::sample::select(vec![
        json!({}),
        json!({"type": "boolean"}),
        json!({"type": "integer", "minimum": 0, "maximum": 2}),
        json!({"type": ["number", "string"], "exclusiveMaximum": 2, "minLength": 2}),
        json!({"type": "string", "pattern": "^a"}),
        json!({"enum": ["a", "ab", 1]}),
    ]);
    leaves.prop_recursive(3, 8, 2, |inner| {
        let pair = (inner.clone(), inner.clone());
        prop_oneof![
            (inner.clone(), any::<bool>()).prop_map(|(items, unique)| json!({"type": "array", "items": items, "maxItems": 2, "uniqueItems": unique})),
            inner.prop_map(|values| json!({"type": "object", "additionalProperties": values})),
            pair.clone().prop_map(|(a, b)| json!({"anyOf": [a, b]})),
            pair.prop_map(|(a, b)| json!({"type": "object", "properties": {"a": a, "b": b}, "required": ["a"], "additionalProperties": false})),
        ]
    })
}

fn valid_order() -> impl Strategy<Value = Value> {
    let item = (".{0,8}", any::<u32>()).prop_map(|(sku, qty)| json!({"sku": sku, "qty": qty}));
    let text = prop_oneof![".*", scalar().prop_map(|it| it.to_string())];
    (text.clone(), prop::collection::vec(item, 0..3), 1..=10, any::<bool>(), prop::collection::vec(text, 0..3)).prop_map(
        |(customer, items, priority, gift, tags)| {
            json!({"customer": customer, "items": items, "priority": priority, "gift": gift, "speed": "express", "tags": tags})
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_the_schema_admits_passes_unaltered_and_nothing_else_reaches_the_tool(
        schema in schema(),
        values in prop::collection::vec(value(), 12),
    ) {
        let schema = json!({"type": "object", "properties": {"v": schema}, "required": ["v"]});
        let oracle = jsonschema::validator_for(&schema).unwrap();
        let repairing = registry_with(echo(schema));
        let portable = jsonschema::validator_for(repairing.tools()[0].schema().as_value()).unwrap();
        let mut exacting = repairing.clone();
        exacting.set_repairs(false);
        for value in values {
            let arguments = json!({"v": value});
            let (valid, result) = (oracle.is_valid(&arguments), run(&repairing, &arguments));
            prop_assert_eq!(portable.is_valid(&arguments), valid, "{}", arguments);
            prop_assert_eq!(run(&exacting, &arguments).is_error(), !valid, "{}", arguments);
            match result.data() {
                Some(got) if valid => prop_assert!(got == arguments && result.repairs().is_empty(), "{arguments} became {got}"),
                Some(got) => prop_assert!(oracle.is_valid(&got) && !result.repairs().is_empty(), "{arguments} became {got}"),
                None => prop_assert!(!valid && result.text().starts_with("invalid_input"), "{arguments}: {}", result.text()),
            }
        }
    }

    #[test]
    fn valid_arguments_of_a_declared_tool_are_never_altered(arguments in valid_order()) {
        prop_assert!(jsonschema::is_valid(Order.schema().as_value(), &arguments));
        let result = run(&registry_with(Order), &arguments);
        prop_assert!(result.repairs().is_empty());
        prop_assert_eq!(result.data(), Some(arguments));
    }

    #[test]
    fn text_is_read_as_serde_json_reads_it(
        value in prop_oneof![
            r"[ \n]?-?[0-9]{0,21}(\.[0-9]{0,20})?([eE][+-]?[0-9]{0,3})?[ a]?",
            r#""([a\té"]|\\[nu"x]|\\u(00e9|d83d|de00)|a{64}){0,4}""#,
            r#"([\[\], 1]|null|tru|\{\}|\{"a":|\}|""){0,7}"#,
        ],
    ) {
        let (text, mut registry) = (format!(r#"{{"v":{value}}}"#), registry_with(echo(json!({}))));
        let expected = serde_json::from_str::<Value>(&text).ok();
        prop_assert_eq!(run(registry.set_repairs(false), &text).data(), expected, "{}", text);
    }

    #[test]
    fn damaged_text_is_taken_or_refused_and_never_panics(
        arguments in valid_order(),
        place in any::<prop::sample::Index>(),
        removed in 0..4_usize,
        inserted in r#"[\[\]{}",:\\`\né0-9a]{0,3}"#,
    ) {
        let mut text: Vec<char> = arguments.to_string().chars().collect();
        let start = place.index(text.len());
        let cut_off: String = text[..start.max(1)].iter().collect();
        text.splice(start..text.len().min(start + removed), inserted.chars());
        let registry = registry_with(Order);
        let result = run(&registry, text.into_iter().collect::<String>());
        prop_assert!(result.error().is_none_or(|error| error.code() == "invalid_input"), "{}", result.text());
        prop_assert!(run(&registry, cut_off).text().starts_with("invalid_input: the arguments are cut off"));
    }
}
