//! One round of a call, as a client of 2026-07-28 makes it over HTTP.

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value, json};
use tool_core::Context;
use tool_core::mcp::Server;
use tower::ServiceExt;

/// The result of `tools/call`. Unless `params` say otherwise, the client takes forms and has roots.
pub async fn round(server: &Server, mut params: Value, caller: Context) -> Value {
    let meta = &mut params["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    let capabilities = &mut meta["io.modelcontextprotocol/clientCapabilities"];
    if capabilities.is_null() {
        *capabilities = json!({"elicitation": {}, "roots": {}});
    }
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let request = Request::post("/")
        .header("host", "localhost")
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json")
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", params["name"].as_str().unwrap())
        .extension(caller);
    let response = server.http_service().oneshot(request.body(message.to_string()).unwrap()).await;
    let body = to_bytes(Body::new(response.unwrap().into_body()), usize::MAX).await.unwrap();
    let body = str::from_utf8(&body).unwrap();
    serde_json::from_str::<Value>(&body[body.find('{').unwrap()..]).unwrap()["result"].take()
}
