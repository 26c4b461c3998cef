//! What a model is told about scripts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::scripts::declarations;
use tool_core::{Context, DynTool, Registry, ToolCall, tool};

use crate::{giving, registry, run};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Tree {
    /// The label,
    /// as in `a/*/b`.
    label: Option<String>,
    children: Vec<Tree>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    Up,
    Down,
}

/// Sorts a tree.
#[tool(name = "sort-tree")]
async fn sort(
    tree: Tree,
    by: Vec<Order>,
    at: (u8, bool),
    sizes: Option<BTreeMap<String, f64>>,
) -> Vec<Tree> {
    let _ = (by, at, sizes);
    vec![tree]
}

#[test]
fn schemas_become_types() {
    insta::assert_snapshot!(declarations([&DynTool::new(Sort), &giving("new", "")]), @r#"
    declare const tools: {
    "sort-tree"(args: {tree: T0_Tree, by: ("up" | "down")[], at: [number, boolean], sizes?: {[key: string]: number}}): Promise<T1_Tree[]>
    "new"(args?: {[key: string]: any}): Promise<any>
    }
    type T0_Tree = {label?: string, children: T0_Tree[]}
    type T1_Tree = {/** The label, as in `a/*\/b`. */ label: string | null, children: T1_Tree[]}
    "#);
}

fn shown(tools: &Registry) -> DynTool {
    tools.shown_tools(&Context::new()).into_iter().find(|tool| tool.name() == "run_script").unwrap()
}

#[test]
fn the_description_and_the_hints_follow_the_callers_tools() {
    let (mut tools, _) = registry();
    assert!(shown(&tools).description().contains("\nsave(args: {note: string, wait_ms?: number})"));
    assert!(shown(&tools).hints().destructive());

    tools.add_visibility_hook(|tool, _| ["add", "run_script"].contains(&tool.name()));
    let expected = "declare const tools: {\nadd(args: {a: number, b: number}): Promise<number>\n}";
    assert!(shown(&tools).description().contains(expected));
    assert!(shown(&tools).hints().read_only());
}

#[tokio::test]
async fn a_tool_that_is_loaded_on_demand_is_declared_by_the_search() {
    let (mut tools, _) = registry();
    tools.register_tool(giving("weather", "sunny").with_defer_loading(true)).unwrap();
    assert!(!shown(&tools).description().contains("weather"));
    let found = tools.execute(&ToolCall::new("search_tools", r#"{"query": "weather"}"#)).await;
    assert!(found.text().contains("weather(args?:"), "{}", found.text());
    assert_eq!(run(&tools, "return tools.weather()").await.text(), "sunny");
}
