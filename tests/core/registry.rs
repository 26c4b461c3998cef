//! Registering, finding and reshaping tools, and the limit on a result.

use serde_json::json;
use tool_core::{DynTool, Registry, ToolCall, ToolError, ToolOutput, tool};

use crate::{call_in, registry_of, registry_with};

/// Repeats text.
#[tool]
async fn repeat(
    text: String,
    times: usize,
    #[arg(default)] fail: bool,
) -> Result<Vec<String>, String> {
    if fail { Err(text.repeat(times)) } else { Ok(vec![text; times]) }
}

fn named(name: &str) -> DynTool {
    DynTool::new(Repeat).with_name(name)
}

fn with_schema(schema: serde_json::Value) -> DynTool {
    DynTool::from_fn("odd", "Is odd.", schema, |_, _| async {
        Ok::<_, ToolError>(ToolOutput::default())
    })
}

fn names(registry: &Registry) -> Vec<&str> {
    registry.tools().iter().map(DynTool::name).collect()
}

#[test]
fn registration_names_what_is_wrong() {
    let property = |schema| with_schema(json!({"type": "object", "properties": {"a": schema}}));
    for (tool, reason) in [
        (named("repeat"), "that name is taken"),
        (named("9 lives"), "a name has 1 to 64"),
        (named(""), "a name has 1 to 64"),
        (named(&"n".repeat(65)), "a name has 1 to 64"),
        (with_schema(json!({"type": "string"})), "not an object"),
        (with_schema(json!({"type": "object", "properties": {"a b": {}}})), "the key `a b`"),
        (property(json!({"$ref": "#/$defs/Gone"})), "`#/$defs/Gone`, which is not in it"),
        (property(json!({"type": "string", "pattern": "(?=a)"})), "cannot be enforced"),
        (property(json!({"type": "integer", "minimum": 2, "maximum": 1})), "fix the bounds"),
        (property(json!({"type": "text"})), "`text` is not a type"),
    ] {
        let error = registry_with(Repeat).register_tool(tool).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn register_all_adds_all_or_none() {
    let mut registry = registry_with(Repeat);
    assert!(registry.register_all([named("other"), named("repeat")]).is_err());
    assert_eq!(names(&registry), ["repeat"]);
}

#[test]
fn tools_keep_their_order_also_in_a_subset() {
    let registry = registry_of([named("c"), named("a"), named("b").with_prefix("db_")]);
    assert_eq!(names(&registry), ["c", "a", "db_b"]);
    assert_eq!(names(&registry.subset(["db_b", "c"]).unwrap()), ["c", "db_b"]);
    assert!(registry.subset(["z"]).unwrap_err().to_string().starts_with("there is no tool `z`"));
}

#[tokio::test]
async fn an_unknown_tool_gets_the_nearest_names() {
    let registry = registry_of([named("read_file"), named("think")]);
    let text =
        async |name: &str| registry.execute(&ToolCall::new(name, "{}")).await.text().to_owned();
    assert_eq!(
        text("readFile").await,
        "unknown_tool: there is no tool `readFile`; did you mean `read_file`?"
    );
    assert_eq!(
        text("zzz").await,
        "unknown_tool: there is no tool `zzz`; the tools are `read_file`, `think`"
    );
    assert!(text(&"é".repeat(100_000)).await.len() < 300);
}

#[tokio::test]
async fn a_long_result_is_cut_and_data_stays_whole() {
    let mut registry = registry_with(Repeat);
    registry.limits_mut().max_result_bytes = 200;
    for fail in [false, true] {
        let result = call_in(&registry, json!({"text": "é😀", "times": 500, "fail": fail})).await;
        let text = result.text();
        let notice = if fail { "bytes cut here" } else { "of 500 items" };
        assert!((150..=200).contains(&text.len()) && text.contains(notice), "{text}");
        assert_eq!(result.data(), (!fail).then(|| json!(vec!["é😀"; 500])));
    }
}

#[tokio::test]
async fn a_registry_and_its_calls_can_cross_threads() {
    let registry = registry_with(Repeat);
    let calls = [ToolCall::from_value("repeat", &json!({"text": "a", "times": 1}))];
    let results = tokio::spawn(async move { registry.execute_all(&calls).await }).await.unwrap();
    assert_eq!(results[0].text(), r#"["a"]"#);
}
