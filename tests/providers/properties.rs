//! A dialect and the decoder agree, with `jsonschema` and plain serde as the judges.

use std::cell::Cell;

use jsonschema::Validator;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;
use tool_core::{Format, ToolCall, ToolError};

use crate::gallery::{Case, cases, sent};
use crate::generate::{Generator, with_nulls, without_nulls};

/// The portable schema, then each dialect's that differs from it, and whether it is strict.
fn dialects(case: &Case) -> Vec<(Format, Value, bool)> {
    let mut found: Vec<(Format, Value, bool)> = Vec::new();
    for format in
        [Format::Anthropic, Format::AnthropicStrict, Format::OpenAiChatStrict, Format::Gemini]
    {
        let (schema, strict) = sent(&case.tools, format);
        if found.first().is_none_or(|(_, portable, _)| *portable != schema) {
            found.push((format, schema, strict));
        }
    }
    found
}

fn validator(schema: &Value) -> Validator {
    jsonschema::draft202012::new(schema).unwrap()
}

/// Runs `check` on values that `schema` admits. It returns whether the value was a valid input,
/// and enough of them must be, so that no case passes by being idle.
fn for_admitted(
    label: &str,
    schema: &Value,
    check: impl Fn(&Value) -> Result<bool, TestCaseError>,
) {
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    };
    let (oracle, valid) = (validator(schema), Cell::new(0));
    let outcome = TestRunner::new(config).run(&vec(any::<u8>(), 40), |tape| {
        let value = Generator { root: schema, tape: tape.iter() }.value(schema, 0);
        valid.set(valid.get() + usize::from(oracle.is_valid(&value) && check(&value)?));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{label}: {failure}"));
    assert!(valid.get() >= 5, "{label}: only {} valid inputs were made", valid.get());
}

/// What the type makes of `value`, if that meets every declared constraint.
fn meaning(case: &Case, declared: &Validator, value: Value) -> Option<String> {
    declared.is_valid(&value).then(|| (case.decode)(value)).flatten()
}

#[test]
fn what_a_dialect_admits_decodes_to_the_intended_value_or_breaks_a_stated_constraint() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    for case in cases() {
        let declared = validator(&case.declared);
        let mut unrepaired = case.tools.clone();
        unrepaired.set_repairs(false);
        for (format, schema, strict) in dialects(&case) {
            let null_omits = strict && format == Format::OpenAiChatStrict;
            for_admitted(&format!("{} in {format}", case.name), &schema, |value| {
                let intended = meaning(&case, &declared, value.clone()).or_else(|| {
                    null_omits.then(|| meaning(&case, &declared, without_nulls(value))).flatten()
                });
                let call = ToolCall::from_value(case.name, value);
                let result = runtime.block_on(unrepaired.execute(&call));
                let Some(intended) = intended else {
                    let code = result.error().map(ToolError::code);
                    prop_assert_eq!(code, Some(ToolError::INVALID_INPUT), "{}", value);
                    return Ok(false);
                };
                // A root that merges an enum's variants also admits a mix of their keys, which
                // serde would ignore and the registry refuses.
                if case.name.ends_with("enum_at_the_root") && result.text().contains("unknown key")
                {
                    return Ok(false);
                }
                prop_assert_eq!(result.text(), &intended, "{}", value);
                let repaired = runtime.block_on(case.tools.execute(&call));
                prop_assert_eq!(repaired.text(), &intended, "{}", value);
                prop_assert!(repaired.repairs().is_empty(), "{value}: {:?}", repaired.repairs());
                Ok(true)
            });
        }
    }
}

#[test]
fn every_valid_input_can_be_written_in_every_dialect() {
    for case in cases() {
        let declared = validator(&case.declared);
        let portable = case.tools.tools()[0].schema().as_value();
        for (format, schema, strict) in dialects(&case).into_iter().skip(1) {
            let dialect = validator(&schema);
            for_admitted(&format!("{} in {format}", case.name), portable, |value| {
                if meaning(&case, &declared, value.clone()).is_none() {
                    return Ok(false);
                }
                let written = match format {
                    Format::OpenAiChatStrict if strict => with_nulls(&schema, &schema, value),
                    _ => Some(value.clone()),
                };
                prop_assert!(written.is_some_and(|it| dialect.is_valid(&it)), "{value}");
                Ok(true)
            });
        }
    }
}
