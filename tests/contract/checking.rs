use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::contract::{FindingKind, Report, check, check_calls};
use tool_core::{DynTool, Hints, ToolError, ToolOutput, tool};

use crate::{registry, taking, with_v};

fn paths(report: &Report, kind: FindingKind) -> Vec<&str> {
    report.findings.iter().filter(|it| it.kind == kind).map(|it| it.path.as_str()).collect()
}

async fn faults(tool: DynTool) -> Vec<(FindingKind, Value)> {
    let report = check_calls(&registry([tool])).await;
    let faults = report.findings.iter().filter(|it| it.kind.is_fault());
    let faults: Vec<_> = faults.map(|it| (it.kind, it.call.clone().unwrap())).collect();
    assert_eq!(report.is_ok(), faults.is_empty());
    faults
}

fn read_only(tool: DynTool) -> DynTool {
    tool.with_hints(Hints::new().with_read_only(true))
}

/// The arguments that reach a tool of this schema.
async fn calls_of(schema: Value, hints: Hints) -> Vec<Value> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let tool = DynTool::from_fn("t", "Logs.", schema, move |arguments, _| {
        log.lock().unwrap().push(arguments);
        async { Err(ToolError::new("not_found", "an ordinary error")) }
    });
    assert_eq!(faults(tool.with_hints(hints)).await, []);
    seen.lock().unwrap().clone()
}

#[test]
fn advice_names_the_place_and_is_no_fault() {
    let schema = json!({"type": "object", "properties": {
        "bare": {"type": "integer", "format": "int32"},
        "colour": {"type": "string", "format": "color", "description": "A colour."},
        "day": {"type": "string", "format": "date", "description": "A day."},
        "either": {"oneOf": [{"type": "string"}, {"type": "integer"}], "description": "One."},
        "both": {"oneOf": [{"type": "number"}, {"type": "integer"}], "description": "Two."},
        "map": {"type": "object", "description": "Anything."},
        "rows": {"type": "array", "items": {"properties": {"id": {}}, "description": "A row."}},
    }});
    let report = check(&registry([taking(schema).with_description("a".repeat(2049))]));
    assert_eq!(paths(&report, FindingKind::NoDescription), ["bare", "rows[0].id"]);
    assert_eq!(paths(&report, FindingKind::Unenforced), ["colour", "both"]);
    assert_eq!(paths(&report, FindingKind::LongDescription), [""]);
    assert_eq!(paths(&report, FindingKind::NotStrict).len(), 2);
    assert!(report.is_ok() && report.tools[0].bytes > 2049);
}

#[test]
fn strictness_is_judged_for_each_tool_alone() {
    let schema = with_v(&json!({"type": "string", "description": "Text."}));
    let tools = (0..30).map(|number| taking(schema.clone()).with_name(format!("t{number}")));
    assert_eq!(check(&registry(tools)).findings, []);
}

#[test]
fn only_a_word_that_is_meant_as_a_name_has_to_exist() {
    for (description, is_stale) in [
        ("Call list_books first.", true),
        ("See the `limit` parameter.", true),
        ("Raise max_count for more.", true),
        ("Use the 'old_search' tool.", true),
        ("Call find_books first, and set `maxCount`.", false),
        ("The reply has `next_page` and `total`.", false),
        ("Use by_title to sort.", false),
    ] {
        let schema = json!({"properties": {"maxCount": {}, "order": {"enum": ["by_title"]}}});
        let other = taking(json!({})).with_name("library__find_books");
        let report = check(&registry([taking(schema).with_description(description), other]));
        let found = paths(&report, FindingKind::UnknownName).len();
        assert_eq!(found, usize::from(is_stale), "{description}");
    }
}

#[tokio::test]
async fn calls_cover_bounds_texts_and_variants_and_are_the_same_each_time() {
    let schema = json!({"type": "object", "required": ["id"], "properties": {
        "id": {"type": "string", "pattern": "^[A-Z]{2}-\\d{4}$"},
        "count": {"type": "integer", "minimum": 3, "exclusiveMaximum": 70},
        "text": {"type": "string", "maxLength": 9},
        "shape": {"oneOf": [{"const": "dot"}, {"type": "array", "items": {"type": "boolean"}}]},
    }});
    let hints = Hints::new().with_read_only(true);
    let calls = calls_of(schema.clone(), hints).await;
    assert_eq!(calls[0].as_object().unwrap().len(), 1);
    for (key, values) in [
        ("count", json!([3, 69])),
        ("text", json!(["", "é日🙂", "aaaaaaaaa"])),
        ("shape", json!(["dot", [], [true]])),
    ] {
        for value in values.as_array().unwrap() {
            assert!(calls.iter().any(|call| call[key] == *value), "{key}: {value}");
        }
    }
    let judge = jsonschema::validator_for(&schema).unwrap();
    assert!(calls.iter().all(|call| judge.is_valid(call)));
    assert_eq!(calls, calls_of(schema, hints).await);
}

#[tokio::test]
async fn each_variant_of_a_recursive_type_is_called() {
    let inner = json!({"$ref": "#/$defs/Sum"});
    let pair = json!({"type": "object", "properties": {"a": inner}, "required": ["a"]});
    let sum = json!({"anyOf": [pair, {"type": "integer"}]});
    let schema = json!({"properties": {"v": inner}, "$defs": {"Sum": sum}});
    let calls = calls_of(schema, Hints::new().with_read_only(true)).await;
    assert!(calls.contains(&json!({"v": 1})) && calls.contains(&json!({"v": {"a": 1}})));
}

#[tokio::test]
async fn a_large_recursive_type_leaves_calls_for_the_other_parameters() {
    let inner = json!({"$ref": "#/$defs/E"});
    let variants = (0..9).map(|tag| {
        json!({"type": "object", "properties": {"k": {"const": tag}, "l": inner, "r": inner}})
    });
    let definitions = json!({"E": {"anyOf": variants.collect::<Value>()}});
    let schema = json!({"properties": {"a": inner, "z": {"type": "string"}}, "$defs": definitions});
    let calls = calls_of(schema, Hints::new().with_read_only(true)).await;
    assert!(calls.contains(&json!({"z": ""})), "{}", calls.len());
}

#[tokio::test]
async fn a_tool_that_changes_things_is_never_run() {
    let calls = calls_of(with_v(&json!({"type": "string"})), Hints::new()).await;
    assert_eq!(calls, [] as [Value; 0]);
}

#[tokio::test]
async fn a_panic_is_reported_once_with_its_smallest_call() {
    /// Gives the first letter.
    #[tool(read_only)]
    async fn initial(name: &str, #[arg(default)] loud: bool) -> String {
        let first = name.chars().next().expect("a name");
        if loud { first.to_uppercase().collect() } else { first.into() }
    }
    assert_eq!(faults(DynTool::new(Initial)).await, [(FindingKind::Panic, json!({"name": ""}))]);
    let text = check_calls(&registry([Initial])).await.to_string();
    assert!(
        text.contains("fault: initial: it panicked: a name\n  call: {\"name\":\"\"}"),
        "{text}"
    );
}

#[tokio::test]
async fn a_poisoned_lock_does_not_replace_the_panic_that_poisoned_it() {
    static LOCK: Mutex<()> = Mutex::new(());
    /// Counts pages.
    #[tool(read_only)]
    async fn pages(size: Option<u32>) -> u32 {
        let _held = LOCK.lock().unwrap();
        100 / size.unwrap_or(10)
    }
    assert_eq!(faults(DynTool::new(Pages)).await, [(FindingKind::Panic, json!({"size": 0}))]);
    let again = check_calls(&registry([Pages])).await.to_string();
    assert!(again.contains("fix: mend the earlier panic"), "{again}");
}

#[tokio::test]
async fn keys_are_tried_as_texts_are_and_integers_of_any_width_are_no_fault() {
    /// Gives initials.
    #[tool(read_only)]
    async fn initials(ages: HashMap<String, u8>) -> String {
        ages.keys().map(|name| &name[..1]).collect()
    }
    /// Counts.
    #[tool(read_only)]
    async fn count(a: HashMap<u8, bool>, b: HashMap<i64, u128>) -> usize {
        a.len() + b.len()
    }
    let fault = (FindingKind::Panic, json!({"ages": {"": 1}}));
    assert_eq!(faults(DynTool::new(Initials)).await, [fault]);
    assert_eq!(faults(DynTool::new(Count)).await, []);
}

#[tokio::test]
async fn a_result_that_json_cannot_hold_is_a_fault() {
    /// Inverts.
    #[tool(read_only)]
    async fn invert(x: f64) -> f64 {
        1.0 / x
    }
    assert_eq!(faults(DynTool::new(Invert)).await, [(FindingKind::WrongResult, json!({"x": 0}))]);
}

#[tokio::test]
async fn a_fault_that_needs_two_keys_is_shrunk_to_them() {
    let flags: Value = "abcdef".chars().map(|key| (key, json!({"type": "boolean"}))).collect();
    let tool = DynTool::from_fn("t", "Fails.", json!({"properties": flags}), |it, _| async move {
        assert!(it["b"].is_null() || it["e"].is_null());
        Ok(ToolOutput::new(""))
    });
    let [(_, call)] = &faults(read_only(tool)).await[..] else { panic!("not one fault") };
    let mut keys: Vec<_> = call.as_object().unwrap().keys().collect();
    keys.sort();
    assert_eq!(keys, ["b", "e"]);
}

#[tokio::test]
async fn the_examples_of_a_tool_and_of_its_parameters_are_run() {
    let failing = |schema: Value| {
        read_only(DynTool::from_fn("t", "Fails.", with_v(&schema), |it, _| async move {
            assert!(it["v"] != "Emma");
            Ok(ToolOutput::new(""))
        }))
    };
    let with_own = failing(json!({"type": "string"})).with_example(json!({"v": "Emma"}));
    for tool in [with_own, failing(json!({"type": "string", "examples": ["Emma"]}))] {
        assert_eq!(faults(tool).await, [(FindingKind::Panic, json!({"v": "Emma"}))]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_is_a_fault() {
    /// Waits.
    #[tool(read_only)]
    async fn wait(#[arg(range(max = 500))] seconds: u64) {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
    }
    assert_eq!(faults(DynTool::new(Wait)).await, [(FindingKind::Timeout, json!({"seconds": 500}))]);
}

#[tokio::test]
async fn a_result_is_held_to_the_output_schema() {
    let schema = with_v(&json!({"type": "integer"}));
    let echo =
        DynTool::from_fn("t", "Echoes.", schema, |it, _| async move { ToolOutput::json(&it) });
    let tool = read_only(echo).with_output_schema(with_v(&json!({"minimum": 0})));
    assert_eq!(faults(tool).await, [(FindingKind::WrongResult, json!({"v": -1}))]);
}

#[tokio::test]
async fn a_type_that_takes_less_than_its_schema_is_found_without_running() {
    #[derive(Deserialize, JsonSchema)]
    #[serde(try_from = "String")]
    struct Name;

    impl TryFrom<String> for Name {
        type Error = &'static str;

        fn try_from(text: String) -> Result<Self, Self::Error> {
            if text.is_empty() { Err("empty") } else { Ok(Self) }
        }
    }

    /// Renames.
    #[tool]
    async fn rename(to: Name) {
        let Name = to;
        unreachable!("it is not read-only");
    }
    assert_eq!(faults(DynTool::new(Rename)).await, [(FindingKind::Undecodable, json!({"to": ""}))]);
}

#[tokio::test]
async fn schemas_that_stand_for_huge_values_end() {
    let mut huge = json!({"type": "string", "minLength": 90_000});
    for _ in 0..6 {
        huge = json!({"type": "array", "minItems": 90_000, "items": huge});
    }
    let endless = json!({"required": ["v"], "properties": {"v": {"$ref": "#"}}});
    for schema in [with_v(&huge), endless, with_v(&json!({"$ref": "#"}))] {
        assert_eq!(faults(taking(schema)).await, []);
    }
}
