//! Budgets and limits.

use serde_json::{Value, json};
use tool_core::{DynTool, Format, Registry, ToolCall, ToolOutput};

use crate::gallery::sent;
use crate::rules_fail::{holding, many};

/// Tools named `t0`, `t1` and so on, which answer with their arguments.
pub fn registry(schemas: impl IntoIterator<Item = Value>) -> Registry {
    let mut tools = Registry::new();
    for (index, schema) in schemas.into_iter().enumerate() {
        let echo = |arguments: Value, _| async move { ToolOutput::json(&arguments) };
        tools
            .register_tool(DynTool::from_fn(format!("t{index}"), "Echoes.", schema, echo))
            .unwrap();
    }
    tools
}

/// `name: reason` for each tool that is not strict, checked against the flags that are sent.
fn non_strict(format: Format, schemas: impl IntoIterator<Item = Value>) -> Vec<String> {
    let definitions = registry(schemas).definitions(format);
    for tool in json!(definitions).as_array().unwrap() {
        let listed = definitions.non_strict().any(|(name, _)| tool["name"] == name);
        assert_eq!(tool["strict"] == true, !listed, "{}", tool["name"]);
    }
    definitions.non_strict().map(|(name, reason)| format!("{name}: {reason}")).collect()
}

fn flags(count: usize, required: bool) -> Value {
    many(count, &json!({"type": "boolean"}), required)
}

fn unions(count: usize) -> Value {
    many(count, &json!({"type": ["string", "integer"]}), true)
}

#[test]
fn anthropic_takes_twenty_strict_tools_and_a_non_strict_one_costs_nothing() {
    let schemas = [holding(json!({}))].into_iter().chain(vec![flags(1, true); 21]);
    assert_eq!(
        non_strict(Format::AnthropicStrict, schemas),
        [
            "t0: `a` has no fixed type",
            "t21: a request may have 20 strict tools, and earlier tools took 20; register it sooner"
        ]
    );
}

#[test]
fn a_smaller_tool_gets_what_is_left_of_anthropics_budget() {
    let optional = [20, 5, 4, 0].map(|count| holding(flags(count, false)));
    assert_eq!(
        non_strict(Format::AnthropicStrict, optional),
        [
            "t1: a request may have 24 optional parameters, and earlier tools took 20; register it sooner"
        ]
    );
    assert_eq!(
        non_strict(Format::AnthropicStrict, [15, 2, 1].map(unions)),
        [
            "t1: a request may have 16 parameters with a union type, and earlier tools took 15; register it sooner"
        ]
    );
}

#[test]
fn one_tool_may_not_take_anthropics_whole_budget() {
    assert_eq!(
        non_strict(Format::AnthropicStrict, [flags(24, false), unions(16), flags(23, false)]),
        [
            "t0: it has 24 optional parameters, too many for Anthropic's strict mode",
            "t1: it has 16 parameters with a union type, too many for Anthropic's strict mode"
        ]
    );
}

#[test]
fn openai_takes_a_schema_at_each_limit_and_not_past_it() {
    let nested = |levels| (0..levels).fold(json!({"type": "boolean"}), |inner, _| holding(inner));
    let choices = |count: usize, width: usize| {
        holding(json!({"enum": (0..count).map(|it| format!("{it:0width$}")).collect::<Value>()}))
    };
    for (at, past, reason) in [
        (nested(10), nested(11), "11 levels of nesting"),
        (flags(5000, false), flags(5001, false), "5001 properties"),
        (choices(1000, 4), choices(1001, 4), "1001 enum values"),
        (choices(250, 60), choices(251, 60), "15060 characters in an enum"),
        (choices(2, 59_999), choices(2, 60_000), "120001 characters of keys"),
    ] {
        let reasons = non_strict(Format::OpenAiResponsesStrict, [at, past]);
        assert_eq!(reasons.len(), 1, "{reasons:?}");
        assert!(reasons[0].starts_with(&format!("t1: it has {reason}")), "{reasons:?}");
    }
}

#[tokio::test]
async fn a_constraint_that_moved_into_the_description_is_still_enforced() {
    let tools = registry([holding(json!({"type": "integer", "maximum": 9, "not": {"const": 4}}))]);
    assert_eq!(
        sent(&tools, Format::AnthropicStrict).0["properties"]["a"],
        json!({
            "type": "integer",
            "description": r#"At most 9. JSON Schema `not`: {"type":"integer","enum":[4]}."#,
        })
    );
    for (a, refused) in [(3, false), (4, true), (10, true)] {
        let result = tools.execute(&ToolCall::from_value("t0", &json!({"a": a}))).await;
        assert_eq!(result.is_error(), refused, "{}", result.text());
    }
}
