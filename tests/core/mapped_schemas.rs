//! Choices and bounds that are known only at run time.

use serde_json::{Value, json};
use tool_core::{Approval, DynTool, Page, Paging, ToolOutput, tool};

use crate::{call, call_in, refusal, registry_with, unusable};

/// Deploys.
#[tool(tag = "ops", idempotent, alias = "ship")]
async fn deploy(
    /// Where to.
    #[arg(alias = "env")]
    stage: &str,
    regions: Option<Vec<String>>,
    #[arg(default = 10, range(max = 50))] machines: u32,
) -> Value {
    json!([stage, regions, machines])
}

fn configured() -> DynTool {
    DynTool::new(Deploy).map_schema(|schema| {
        let properties = &mut schema["properties"];
        properties["stage"]["enum"] = json!(["test", "live"]);
        properties["regions"]["items"]["enum"] = json!(["eu"]);
        properties["machines"]["maximum"] = json!(80);
        properties["machines"]["default"] = json!(2);
    })
}

#[test]
fn the_result_is_shown_and_the_rest_is_kept() {
    let (before, mut after) = (DynTool::new(Deploy).definition(), configured().definition());
    let stage = json!({"type": "string", "description": "Where to.", "enum": ["test", "live"]});
    assert_eq!(after.input_schema.as_value()["properties"]["stage"], stage);
    after.input_schema = before.input_schema.clone();
    assert_eq!(after, before);
    assert_eq!(DynTool::new(Deploy).map_schema(|_| {}).definition(), before);
}

#[tokio::test]
async fn the_result_is_enforced_and_its_default_runs_and_reaches_hooks() {
    let mut tools = registry_with(configured());
    tools.add_approval_hook(|call| {
        assert!(matches!(call.arguments()["machines"].as_u64(), Some(2 | 80)));
        async { Approval::Allow }
    });
    let least = call_in(&tools, json!({"env": "Live", "regions": null})).await;
    assert_eq!(least.data(), Some(json!(["live", null, 2])));
    let most = call_in(&tools, json!({"stage": "test", "regions": ["eu"], "machines": 80})).await;
    assert_eq!(most.data(), Some(json!(["test", ["eu"], 80])));
    let wrong = call_in(&tools, json!({"stage": "moon", "regions": ["us"], "machines": 81})).await;
    assert!(refusal(&wrong).starts_with("3 problems"), "{}", wrong.text());
}

#[tokio::test]
async fn a_default_cannot_get_past_a_new_bound() {
    /// Counts.
    #[tool]
    async fn numbers(#[arg(flatten)] paging: Paging) -> Page<u32> {
        paging.slice(0..)
    }

    let bounded =
        DynTool::new(Numbers).map_schema(|it| it["properties"]["limit"]["maximum"] = 2.into());
    assert!(unusable(&bounded).contains("the default of `limit`, 50, no longer fits"));
    let mended = bounded.map_schema(|schema| schema["properties"]["limit"]["default"] = 2.into());
    assert_eq!(call(mended, "{}").await.data().unwrap()["items"], json!([0, 1]));
}

#[tokio::test]
async fn the_schema_of_another_server_is_enforced_once_it_is_changed() {
    let schema = json!({"properties": {"stage": {"type": "string"}}});
    let remote = DynTool::forwarding("deploy", "Deploys.", schema, |_, _| async {
        Ok(ToolOutput::new("ok"))
    });
    let narrowed =
        remote.map_schema(|schema| schema["properties"]["stage"]["enum"] = json!(["test"]));
    assert_eq!(
        refusal(&call(narrowed, json!({"stage": "live"})).await),
        r#"stage: expected "test", got "live""#
    );
}

#[tokio::test]
async fn a_replaced_property_keeps_its_aliases_and_its_default() {
    let replace = |key: &str, property: Value| {
        DynTool::new(Deploy).map_schema(|schema| schema["properties"][key] = property)
    };
    let staged = replace("stage", json!({"enum": ["test"]}));
    assert_eq!(call(staged, json!({"env": "test"})).await.data(), Some(json!(["test", null, 10])));
    let bounded = replace("machines", json!({"type": "integer", "maximum": 2}));
    assert!(unusable(bounded).contains("the default of `machines`, 10, no longer fits"));
}

#[test]
fn an_edit_that_misses_the_tools_keys_fails_registration() {
    let misspelt =
        DynTool::new(Deploy).map_schema(|it| it["properties"]["stages"]["enum"] = json!(["test"]));
    assert!(unusable(misspelt).contains("edits `stages`, which the tool does not have"));
    let removed = DynTool::new(Deploy)
        .map_schema(|it| drop(it["properties"].as_object_mut().unwrap().remove("stage")));
    assert!(unusable(removed).contains("removes `stage`, which the tool needs"));
    let emptied =
        DynTool::new(Deploy).map_schema(|it| it["properties"]["stage"]["enum"] = json!([]));
    assert!(unusable(emptied).contains("leaves `stage` no choice"));
}

#[tokio::test]
async fn an_edit_reaches_every_form_of_a_flattened_enum() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[serde(tag = "by")]
    enum By {
        Step { step: usize },
        One,
    }

    /// Counts.
    #[tool]
    async fn numbers(#[arg(flatten)] by: By, #[arg(flatten)] paging: Paging) -> Page<u32> {
        paging.slice((0..).step_by(if let By::Step { step } = by { step } else { 1 }))
    }

    let with = |key: &str, keyword: &str, tool: DynTool| {
        tool.map_schema(|schema| schema["properties"][key][keyword] = 2.into())
    };
    assert!(unusable(with("limt", "maximum", DynTool::new(Numbers))).contains("edits `limt`"));
    let bounded = with("limit", "maximum", DynTool::new(Numbers));
    assert!(unusable(&bounded).contains("the default of `limit`, 50, no longer fits"));
    let result = call(with("limit", "default", bounded), json!({"by": "Step", "step": 5})).await;
    assert_eq!(result.data().unwrap()["items"], json!([0, 5]), "{}", result.text());
}
