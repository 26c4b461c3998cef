//! The library's tools, as a program that depends on nothing else gets them.

use downstream_library::tool_core::serde_json::{Value, json};
use downstream_library::tool_core::{Registry, ToolCall, ToolResult, tool};
use downstream_library::{Forge, NotFound, Repo, Store};

struct Notes;

impl Store for Notes {
    fn titles(&self, repo: &Repo) -> Result<Vec<String>, NotFound> {
        let titles = || vec!["a crash".into(), "a wish".into()];
        (repo.name == "notes").then(titles).ok_or_else(|| NotFound(repo.name.clone()))
    }
}

/// Tells the hour.
#[tool(crate = downstream_library::tool_core)]
async fn hour() -> u8 {
    12
}

async fn call(name: &str, arguments: Value) -> ToolResult {
    let mut tools = Registry::new();
    tools.register_all(downstream_library::tools(Forge(Notes).into(), &["ada"])).unwrap();
    tools.register_tool(Hour).unwrap();
    tools.execute(&ToolCall::from_value(name, &arguments)).await
}

#[tokio::test]
async fn the_tools_run_beside_the_programs_own() {
    assert_eq!(call("issue_count", json!({"owner": "ada", "name": "notes"})).await.text(), "2");
    let page = call("list_issues", json!({"owner": "ada", "name": "notes", "limit": 1})).await;
    assert_eq!(page.data().unwrap()["items"], json!(["a crash"]));
    let plan = call("plan_mirror", json!({"token": "abc"})).await;
    assert_eq!(plan.text(), "every 60s, with a token of 3 bytes");
    assert_eq!(call("hour", json!({})).await.text(), "12");
}

#[tokio::test]
async fn failures_have_their_codes() {
    for (owner, code) in [("ada", "not_found"), ("eve", "invalid_input")] {
        let result = call("count_issues", json!({"owner": owner, "name": "plans"})).await;
        assert_eq!(result.error().unwrap().code(), code);
    }
}
