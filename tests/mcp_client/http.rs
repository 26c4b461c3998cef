//! Servers that speak Streamable HTTP.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{any, post};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tool_core::mcp::Server;
use tool_core::mcp_client::{EventKind, McpClient, ServerConfig};
use tool_core::{Registry, ToolError, tool};

use crate::calls::assert_cancelling_reaches_the_tool;
use crate::{FIXTURE, Host, assert_fails, assert_has, eventually};

/// Greets.
#[tool]
async fn greet() -> &'static str {
    "hello"
}

fn greeter() -> Registry {
    let mut tools = Registry::new();
    tools.register_tool(Greet).unwrap();
    tools
}

pub fn app(server: &Server) -> Router {
    Router::new().route_service("/mcp", server.http_service())
}

/// The URL of `/mcp`.
pub async fn serve(app: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

#[tokio::test]
async fn headers_are_sent_and_no_refusal_quotes_them() {
    let guard = async |request: Request, next: Next| match request.headers().get("authorization") {
        Some(token) if token == "Bearer right" => next.run(request).await,
        _ => StatusCode::UNAUTHORIZED.into_response(),
    };
    let url = serve(app(&Server::new(greeter())).layer(from_fn(guard))).await + "?key=secret";
    let server = |name, token| ServerConfig::http(name, &url).with_header("Authorization", token);
    let host = Host::of([
        server("modern", "Bearer right"),
        server("legacy", "Bearer right").with_legacy(true),
        server("wrong", "Bearer secret"),
        server("broken", "Bearer secret\r\nX: y"),
    ])
    .await;
    assert_eq!(host.names(), ["modern__greet", "legacy__greet"]);
    for name in host.names() {
        assert_eq!(host.call(&name, json!({})).await.text(), "hello");
    }
    let failures = host.told(EventKind::Failed).join("\n");
    assert_has(&failures, "`wrong`: it refused access");
    assert_has(&failures, "`broken`: the header `authorization` has a line break");
    assert!(!failures.contains("secret"), "{failures}");
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let target = app(&Server::new(greeter()));
    let elsewhere = serve(target.clone()).await;
    let redirects = target
        .route("/mcp/near", any(async || Redirect::temporary("/mcp")))
        .route("/mcp/far", any(async move || Redirect::temporary(&elsewhere)));
    let url = serve(redirects).await;
    let servers = ["near", "far"].map(|name| ServerConfig::http(name, format!("{url}/{name}")));
    let host = Host::of(servers).await;
    assert_eq!(host.names(), ["near__greet"]);
    assert_has(&host.told(EventKind::Failed)[0], "307");
}

#[tokio::test]
async fn a_change_of_the_list_arrives_in_both_revisions() {
    for is_legacy in [false, true] {
        let server = Server::new(Registry::new());
        let config = ServerConfig::http("web", serve(app(&server)).await).with_legacy(is_legacy);
        let host = Host::of([config]).await;
        server.set_tools(greeter());
        eventually(async || host.names() == ["web__greet"]).await;
    }
}

#[tokio::test]
async fn cancelling_reaches_the_tool_and_a_server_that_is_gone_is_named() {
    for is_legacy in [false, true] {
        let mut command = tokio::process::Command::new(FIXTURE);
        command.arg("--http").stdout(std::process::Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next_line().await.unwrap().unwrap();
        let host = Host::of([ServerConfig::http("fixture", url).with_legacy(is_legacy)]).await;
        assert_cancelling_reaches_the_tool(&host).await;

        process.kill().await.unwrap();
        // This one may still go out on a connection from before.
        assert!(host.call("fixture__crash", json!({})).await.error().is_some());
        let result = host.call("fixture__echo", json!({"text": "hi"})).await;
        assert_fails(
            &result,
            McpClient::UNAVAILABLE,
            "`fixture` is not available: cannot reach it",
        );
    }
}

/// A server of 2025-11-25 with the tool `web__run`, and the methods that it has received.
/// It answers the first call with the status 400 and `refusal`, and later ones with half an emoji.
async fn refusing_once(refusal: Value) -> (Host, Arc<Mutex<Vec<String>>>) {
    let received = Arc::<Mutex<Vec<String>>>::default();
    let log = Arc::clone(&received);
    let answer = async move |body: String| {
        let request: Value = serde_json::from_str(&body).unwrap();
        let (method, mut log) = (request["method"].as_str().unwrap(), log.lock().unwrap());
        let is_first = !log.iter().any(|earlier| earlier == method);
        log.push(method.into());
        let result = match method {
            "initialize" => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "web", "version": "1"},
            }),
            "tools/list" => json!({"tools": [{"name": "run"}]}),
            "tools/call" if is_first => {
                let body = json!({"jsonrpc": "2.0", "error": refusal}).to_string();
                let headers = [("content-type", "application/json")];
                return (StatusCode::BAD_REQUEST, headers, body).into_response();
            }
            "tools/call" => json!({"content": [{"type": "text", "text": "cut HALF"}]}),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        let message = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        let headers = [("content-type", "text/event-stream"), ("mcp-session-id", "1")];
        (headers, format!("data: {message}\n\n").replace("HALF", r"\ud83d")).into_response()
    };
    let url = serve(Router::new().route("/mcp", post(answer))).await;
    (Host::of([ServerConfig::http("web", url).with_legacy(true)]).await, received)
}

fn count(received: &Mutex<Vec<String>>, method: &str) -> usize {
    received.lock().unwrap().iter().filter(|received| *received == method).count()
}

#[tokio::test]
async fn a_server_that_has_forgotten_the_session_gets_a_new_one() {
    let refusal = json!({"code": -32000, "message": "Bad Request: No valid session ID provided"});
    let (host, received) = refusing_once(refusal).await;
    assert_eq!(host.call("web__run", json!({})).await.text(), "cut \u{fffd}");
    assert_eq!(count(&received, "initialize"), 2);
}

#[tokio::test]
async fn an_error_without_an_id_ends_its_call_which_is_not_repeated() {
    let (host, received) = refusing_once(json!({"code": -32603, "message": "out of cheese"})).await;
    let result = host.call("web__run", json!({})).await;
    assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "out of cheese");
    assert_eq!(host.call("web__run", json!({})).await.error(), None);
    assert_eq!([count(&received, "initialize"), count(&received, "tools/call")], [2, 2]);
}
