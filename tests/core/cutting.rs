//! Results that are larger than the limit.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_core::{DynTool, ResourceLink, ToolError, ToolOutput, ToolResult, tool};

use crate::{call, call_in, registry_with};

const LIMIT: usize = 100 << 10;

#[derive(Serialize, JsonSchema)]
struct Row {
    id: u128,
    name: String,
}

fn rows() -> Vec<Row> {
    (0..50_000).map(|index| Row { id: u128::MAX - index, name: format!("é\"{index}") }).collect()
}

fn returning(outcome: Result<ToolOutput, ToolError>) -> DynTool {
    DynTool::from_fn("it", "Returns.", json!({}), move |_, _| std::future::ready(outcome.clone()))
}

/// Checks each form in which a result leaves the host, and gives the data that a model gets.
#[track_caller]
fn bounded(result: &ToolResult) -> Value {
    assert!(result.text().len() <= LIMIT);
    assert!(result.envelope().to_string().len() <= LIMIT + 500);
    assert!(json!(result).to_string().len() <= 3 * LIMIT);
    result.envelope()["data"].take()
}

#[tokio::test]
async fn a_list_is_cut_between_items_and_says_how_many_are_shown() {
    /// Lists.
    #[tool]
    async fn list() -> Vec<Row> {
        rows()
    }

    let result = call(List, "{}").await;
    let (shown, text) = (bounded(&result), serde_json::from_str::<Value>(result.text()).unwrap());
    let count = text["data"].as_array().unwrap().len();
    assert_eq!(text["truncated"], format!("the result shows {count} of 50000 items"));
    assert!(count > 1000 && result.text().contains(&u128::MAX.to_string()));
    assert!(jsonschema::is_valid(DynTool::new(List).output_schema().unwrap().as_value(), &shown));
    assert_eq!(result.data().unwrap().as_array().unwrap().len(), 50_000);
}

#[tokio::test]
async fn the_small_fields_of_a_record_stay_and_the_large_ones_share_the_room() {
    #[derive(Serialize, JsonSchema)]
    struct Report {
        rows: Vec<Row>,
        log: String,
        pair: (Vec<u32>, bool),
        total: u32,
    }

    /// Reports.
    #[tool]
    async fn make_report() -> Report {
        Report { rows: rows(), log: "\n".repeat(LIMIT), pair: (vec![7; LIMIT], true), total: 9 }
    }

    let result = call(MakeReport, "{}").await;
    let shown = bounded(&result);
    assert!(jsonschema::is_valid(
        DynTool::new(MakeReport).output_schema().unwrap().as_value(),
        &shown
    ));
    assert_eq!((&shown["total"], &shown["pair"][1]), (&json!(9), &json!(true)));
    let text = serde_json::from_str::<Value>(result.text()).unwrap();
    let notice = text["truncated"].as_str().unwrap();
    for cut in ["`log` is cut in the middle", "`pair[0]` shows ", "of 50000 items"] {
        assert!(notice.contains(cut), "{notice}");
    }
}

#[tokio::test]
async fn what_is_sent_fits_the_schema_or_is_left_out() {
    let numbers = (0..50_000).map(|key| (key.to_string(), key)).collect::<Value>();
    for (data, schema, is_sent) in [
        (
            numbers,
            json!({"type": "object", "additionalProperties": {"type": "integer"}, "required": ["49999"]}),
            true,
        ),
        (json!(vec![0; LIMIT]), json!({"type": "array", "minItems": LIMIT}), false),
        (
            json!({"id": "a".repeat(LIMIT)}),
            json!({"properties": {"id": {"type": "string", "pattern": "^a+$"}}, "required": ["id"]}),
            false,
        ),
    ] {
        let tool = returning(Ok(ToolOutput::new("Done.").with_data(data)))
            .with_output_schema(schema.clone());
        let result = call(tool, "{}").await;
        assert!(result.text().starts_with("Done.\n[the structured data was too large: "));
        assert_eq!(
            jsonschema::is_valid(&schema, &bounded(&result)) && bounded(&result) != result.text(),
            is_sent
        );
    }
}

#[tokio::test]
async fn the_notice_is_in_the_data_wherever_the_schema_has_room_for_it() {
    let (list, flag) = (json!({"type": "array"}), json!({"type": "boolean"}));
    let with_flag = json!({"type": "object", "properties": {"rows": list, "truncated": flag}});
    let with = |keyword: &str, rule: Value| json!({"type": "object", keyword: rule});
    let items = vec!["a".repeat(LIMIT / 8); 9];
    let rows = || json!({"rows": items});
    for (data, schema, key) in [
        (rows(), with("required", json!(["rows"])), Some("truncated")),
        (rows(), with_flag.clone(), Some("truncated_notice")),
        (json!({"rows": items, "truncated": false}), with_flag, Some("truncated_notice")),
        (rows(), with("maxProperties", json!(1)), None),
        (rows(), with("propertyNames", json!({"maxLength": 4})), None),
    ] {
        let tool = returning(ToolOutput::json(&data)).with_output_schema(schema);
        let shown = bounded(&call(tool.clone(), "{}").await);
        assert!(jsonschema::is_valid(tool.output_schema().unwrap().as_value(), &shown));
        assert!(key.is_none_or(|key| shown[key].as_str().unwrap().contains("`rows` shows")));
    }
}

#[tokio::test]
async fn the_values_of_a_map_with_numbers_as_keys_still_fit_their_schema() {
    #[derive(Serialize, JsonSchema)]
    struct Page {
        #[schemars(pattern("^a+$"))]
        text: String,
    }

    /// Reads.
    #[tool]
    async fn read() -> BTreeMap<u32, Page> {
        (0..9).map(|number| (number, Page { text: "a".repeat(LIMIT / 5) })).collect()
    }

    let shown = bounded(&call(Read, "{}").await);
    assert!(jsonschema::is_valid(DynTool::new(Read).output_schema().unwrap().as_value(), &shown));
    assert!(!shown.as_object().unwrap().is_empty());
}

#[tokio::test]
async fn odd_json_is_cut_to_valid_json_that_says_what_is_missing() {
    let long = "é\\u0001".repeat(LIMIT / 7);
    for text in [
        format!("[1,{}2]", " ".repeat(LIMIT)),
        format!(r#"{{"a":"{long}","a":1}}"#),
        format!(r#"{{"{long}":1,"b":2}}"#),
        format!(r#"["\ud83d{long}"]"#),
        format!("[{}]", "9".repeat(2 * LIMIT)),
        format!(r#"{}"{long}"{}"#, "[".repeat(200), "]".repeat(200)),
    ] {
        let result = call(returning(Ok(text.into())), "{}").await;
        bounded(&result);
        let shown: Value = serde_json::from_str(result.text()).unwrap();
        assert!(!shown["truncated"].as_str().unwrap().is_empty());
    }
}

#[tokio::test]
async fn text_links_and_the_data_of_an_error_are_held_to_the_limit_too() {
    let huge = "word ".repeat(LIMIT);
    for outcome in [
        Ok(huge.as_str().into()),
        ToolOutput::json(&huge),
        Err(ToolError::new("busy", "wait").with_data(json!(vec![7; LIMIT]))),
    ] {
        bounded(&call(returning(outcome), "{}").await);
    }
    let links = (0..50_000).map(|index| ResourceLink::new(format!("file:///{index}"), "a"));
    let result =
        call(returning(Ok(links.fold(ToolOutput::new("Found."), ToolOutput::with_link))), "{}")
            .await;
    let shown = result.outcome().unwrap().links().len();
    assert_eq!(result.text(), format!("Found.\n[only the first {shown} of 50000 links are shown]"));
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_json_is_cut_to_valid_json_within_the_limit(items in prop::collection::vec(any_json(), 1..9), limit in 400..2000_usize) {
        let mut tools = registry_with(returning(ToolOutput::json(&items)));
        tools.limits_mut().max_result_bytes = limit;
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let result = runtime.block_on(call_in(&tools, "{}"));
        prop_assert!(result.text().len() <= limit);
        let text: Value = serde_json::from_str(result.text()).unwrap();
        prop_assert!(text == json!(items) || text["truncated"].is_string());
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), ".{0,200}".prop_map(Value::from)];
    leaf.prop_recursive(4, 60, 8, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::btree_map(".{0,9}", inner, 0..8).prop_map(Value::from_iter),
        ]
    })
}
