//! A client of MCP 2026-07-28 answers a question by repeating the call, which a script must not need.

#[path = "../mcp_client/stateless.rs"]
mod stateless;

use serde_json::{Value, json};
use tool_core::mcp::{Client, Server};
use tool_core::{Approval, Context, ToolError, tool};

use crate::approvals::{THREE_SAVES, defer_b};
use crate::registry;

/// Asks the person.
#[tool]
async fn ask(#[context] cx: &Context) -> Result<String, ToolError> {
    cx.ask("Which?").await
}

/// Asks the client.
#[tool]
async fn roots(#[context] cx: &Context) -> Result<Value, ToolError> {
    cx.value::<Client>().unwrap().ask("roots", "roots/list", Value::Null).await
}

/// The result of a call of `run_script` with these further `params`.
async fn call(server: &Server, code: &str, mut params: Value) -> Value {
    params["name"] = "run_script".into();
    params["arguments"] = json!({"code": code});
    stateless::round(server, params, Context::new()).await
}

#[tokio::test]
async fn a_script_that_has_begun_is_never_paused() {
    let (mut tools, saved) = registry();
    tools.register_tool(Ask).unwrap();
    tools.register_tool(Roots).unwrap();
    defer_b(&mut tools);
    let server = Server::new(tools);
    for (code, cause) in [
        (THREE_SAVES, "deferred: "),
        ("await tools.save({note: 'a'}); await tools.ask()", "cannot_ask"),
        ("await tools.save({note: 'a'}); await tools.roots()", "client_unsupported"),
    ] {
        let result = call(&server, code, json!({})).await;
        assert_eq!(result["isError"], true, "{result}");
        assert!(result["content"][0]["text"].as_str().unwrap().contains(cause), "{result}");
    }
    assert_eq!(saved.all(), ["a", "a", "a"]);
}

#[tokio::test]
async fn a_whole_script_can_be_put_to_the_person_before_it_runs() {
    let (mut tools, saved) = registry();
    tools.add_approval_hook(|call| async move {
        if call.name() == "run_script" { Approval::Confirm } else { Approval::Allow }
    });
    let server = Server::new(tools);
    let question = call(&server, THREE_SAVES, json!({})).await;
    let key = question["inputRequests"].as_object().unwrap().keys().next().unwrap();
    assert!(saved.all().is_empty());

    let responses = json!({key: {"action": "accept", "content": {"allow": true}}});
    let answer = json!({"requestState": question["requestState"], "inputResponses": responses});
    assert_eq!(call(&server, THREE_SAVES, answer).await["isError"], false);
    assert_eq!(saved.all(), ["a", "b", "c"]);
}
