//! Tools that are loaded on demand, as a client sees them.

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value, json};
use tool_core::mcp::Server;
use tool_core::{Registry, tool};
use tower::ServiceExt;

use crate::client::{NEW, call, request, text};

/// Splits a bill.
#[tool(read_only, defer_loading)]
async fn split(cents: u32) -> Vec<u32> {
    vec![cents / 2, cents - cents / 2]
}

async fn ask(method: &str, params: Value) -> Value {
    let mut tools = Registry::new();
    tools.register_tool(Split).unwrap();
    let mut post = Request::post("/")
        .header("host", "localhost")
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .header("mcp-protocol-version", NEW)
        .header("mcp-method", method);
    if let Some(name) = params["name"].as_str() {
        post = post.header("mcp-name", name);
    }
    let post = post.body(Body::from(request(NEW, 1, method, params).to_string())).unwrap();
    let response = Server::new(tools).http_service().oneshot(post).await.unwrap();
    let body = to_bytes(Body::new(response.into_body()), usize::MAX).await.unwrap();
    let start = body.iter().position(|&byte| byte == b'{').unwrap();
    serde_json::from_slice::<Value>(&body[start..]).unwrap()["result"].take()
}

#[tokio::test]
async fn a_client_lists_the_pair_and_finds_and_calls_through_it() {
    let listed = ask("tools/list", json!({})).await;
    let summary = |tool: &Value| {
        json!([tool["name"], tool["annotations"]["readOnlyHint"], tool["outputSchema"]])
    };
    assert_eq!(
        listed["tools"].as_array().unwrap().iter().map(summary).collect::<Value>(),
        json!([["search_tools", true, null], ["call_tool", true, null]])
    );

    let found = ask("tools/call", call("search_tools", json!({"query": "bills"}))).await;
    assert_eq!(
        found["structuredContent"]["tools"][0]["input_schema"]["required"],
        json!(["cents"])
    );

    let by_name = |name| call("call_tool", json!({"name": name, "arguments": {"cents": 5}}));
    let result = ask("tools/call", by_name("split")).await;
    assert_eq!((text(&result), &result["structuredContent"]), ("[2,3]", &json!([2, 3])));
    // The model made this slip, so it has to read the error.
    let slip = ask("tools/call", by_name("splat")).await;
    assert!(slip["isError"] == true && text(&slip).contains("did you mean `split`?"), "{slip}");
}
