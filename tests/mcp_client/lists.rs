//! From a server's list to tools.

use serde_json::{Value, json};
use tool_core::mcp_client::{EventKind, ServerConfig};
use tool_core::{Approval, ToolCall, ToolError};

use crate::{Host, RAW_SERVER, assert_fails, assert_has, data, fixture, raw, raw_with};

fn named(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

#[tokio::test]
async fn every_page_is_read_and_each_tool_is_taken_once() {
    let more: Vec<Value> = (0..100).map(|index| named(&format!("tool{index}"))).collect();
    let names = Host::of([raw_with(&more.into())]).await.names();
    assert_eq!((names.len(), &*names[0], &*names[106]), (107, "raw__reply", "raw__tool99"));
}

#[tokio::test]
async fn names_become_portable_and_distinct_and_reach_the_server_as_they_were() {
    let long = "x".repeat(120);
    let originals = ["files.read", "a.b", "a_b", "größe", &format!("{long}1"), &format!("{long}2")];
    let more = json!(originals.map(named)).to_string();
    let host = Host::of([ServerConfig::stdio("my.server", RAW_SERVER, [more])]).await;
    let names = host.names().split_off(7);
    assert_eq!([&names[0], &names[2]], ["my_server__files_read", "my_server__a_b"]);
    assert_eq!(names.len(), originals.len());
    for (name, original) in names.iter().zip(originals) {
        assert_eq!(data(&host.call(name, json!({})).await)["name"], original);
    }
}

#[tokio::test]
async fn an_odd_tool_leaves_the_others_alone() {
    let more = json!([
        {"description": "Has no name."},
        7,
        {"name": "no_schema"},
        {"name": "odd_parts", "inputSchema": "none", "description": 1, "icons": [2], "annotations": []},
        {"name": "remote", "inputSchema": {"properties": {"a": {"$ref": "urn:elsewhere"}}}},
        named("last"),
    ]);
    let host = Host::of([raw_with(&more).with_trust(true)]).await;
    assert_eq!(host.names()[7..], ["raw__no_schema", "raw__odd_parts", "raw__remote", "raw__last"]);
    let skipped = host.told(EventKind::ToolSkipped);
    assert_has(&skipped[0], "MCP server `raw`: left out a tool that has no name");
}

#[tokio::test]
async fn a_server_that_fails_leaves_the_others_alone() {
    let missing = ServerConfig::stdio("missing", "no-such-program", ["a-secret"]);
    let host = Host::of([missing, raw(), raw()]).await;
    assert_eq!(host.names().len(), 7);
    let failures = host.told(EventKind::Failed).join("\n");
    assert_has(&failures, "`missing`: cannot run `no-such-program`");
    assert_has(&failures, "another server has the prefix `raw__`");
    assert!(!failures.contains("a-secret"));
}

#[tokio::test]
async fn a_change_of_the_list_arrives() {
    let mut host = Host::of([raw()]).await;
    host.call("raw__grow", json!({})).await;
    host.client.changed().await;
    assert_eq!(host.names()[7..], ["raw__grown"]);
}

#[tokio::test]
async fn a_tool_for_an_app_alone_is_left_out() {
    let more = json!([
        {"name": "app", "_meta": {"ui": {"visibility": ["app"]}}},
        {"name": "widget", "_meta": {"openai/visibility": "private"}},
        {"name": "both", "_meta": {"ui": {"visibility": ["app", "model"]}}},
    ]);
    assert_eq!(Host::of([raw_with(&more)]).await.names()[7..], ["raw__both"]);
}

#[tokio::test]
async fn a_filter_chooses_by_the_servers_own_names() {
    let server = raw_with(&json!([named("a.b")])).with_filter(|name| name == "a.b");
    assert_eq!(Host::of([server]).await.names(), ["raw__a_b"]);
}

#[tokio::test]
async fn only_a_trusted_server_talks_its_way_past_approval() {
    for is_trusted in [false, true] {
        let mut tools = Host::of([raw().with_trust(is_trusted)]).await.registry();
        tools.add_approval_hook(|call| async move {
            if call.hints().read_only() { Approval::Allow } else { Approval::Deny("no".into()) }
        });
        let result = tools.execute(&ToolCall::new("raw__inspect", "{}")).await;
        if is_trusted {
            assert_eq!(data(&result)["name"], "inspect");
        } else {
            assert_fails(&result, ToolError::DENIED, "no");
        }
    }
}

#[tokio::test]
async fn a_definition_keeps_its_parts_in_both_revisions() {
    for (is_legacy, revision) in [(false, "2026-07-28"), (true, "2025-11-25")] {
        let host = Host::of([fixture(is_legacy)]).await;
        assert_has(&host.told(EventKind::Connected)[0], revision);
        let tools = host.registry();
        let [length, compare, rows] = ["length", "compare", "rows"]
            .map(|name| tools.get(&format!("fixture__{name}")).unwrap());
        assert_eq!(length.title(), Some("Measure"));
        assert_eq!(length.tags(), ["fixture", "mcp"]);
        assert_eq!(length.schema().as_value()["required"], json!(["text"]));
        assert_eq!(compare.icons()[0].url(), "https://example.com/a.png");
        assert_eq!(compare.meta()["com.example/cost"], 2);
        assert!(rows.output_schema().unwrap().as_value()["properties"]["rows"].is_object());
    }
}
