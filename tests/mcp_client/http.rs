//! Servers that speak Streamable HTTP.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use axum::routing::{any, post};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::Barrier;
use tokio::task::JoinSet;
use tool_core::mcp::Server;
use tool_core::mcp_client::{EventKind, McpClient, ServerConfig};
use tool_core::{DynTool, Registry, ToolCall, ToolError, ToolOutput, tool};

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
        server("modern", "Bearer right").with_header("Accept", "application/json"),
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
    for (status, is_legacy) in [(301, false), (301, true), (302, false), (307, false), (308, true)]
    {
        let server = Server::new(greeter());
        let elsewhere = serve(app(&server)).await;
        let to = |target: &str| {
            let answer = (StatusCode::from_u16(status).unwrap(), [("location", target.to_owned())]);
            any(async move || answer)
        };
        let redirects = Router::new()
            .route_service("/mcp/near/", server.http_service())
            .route("/mcp/near", to("/mcp/near/"))
            .route("/mcp/far", to(&format!("{elsewhere}?key=secret")))
            .route("/mcp/loop", to("/mcp/loop"));
        let url = serve(redirects).await;
        let config =
            |name| ServerConfig::http(name, format!("{url}/{name}")).with_legacy(is_legacy);
        let host = Host::of(["near", "far", "loop"].map(config)).await;
        assert_eq!(host.names(), ["near__greet"]);
        assert_eq!(host.call("near__greet", json!({})).await.text(), "hello");
        let (failures, origin) =
            (host.told(EventKind::Failed).concat(), elsewhere.replace("/mcp", ""));
        assert_has(&failures, &format!("`far`: it redirects with {status} to {origin};"));
        assert_has(&failures, "`loop`: it redirects in a loop");
        // The stream of notices follows it too.
        server.set_tools(Registry::new());
        eventually(async || host.names().is_empty()).await;
    }
}

#[tokio::test]
async fn many_calls_run_at_once_on_a_server_that_answers_in_json() {
    let all = Arc::new(Barrier::new(24));
    let gather = move |request: Request, next: Next| {
        let all = Arc::clone(&all);
        async move {
            if request.headers().contains_key("mcp-name") {
                all.wait().await;
            }
            next.run(request).await
        }
    };
    let url = serve(app(&Server::new(greeter())).layer(from_fn(gather))).await;
    let tools = Host::of([ServerConfig::http("web", url)]).await.registry();
    let call =
        |tools: Registry| async move { tools.execute(&ToolCall::new("web__greet", "{}")).await };
    for result in vec![tools; 24].into_iter().map(call).collect::<JoinSet<_>>().join_all().await {
        assert_eq!(result.text(), "hello");
    }
}

#[tokio::test]
async fn a_call_whose_headers_are_out_of_date_is_repeated_after_a_new_list() {
    let version = |region: Value| {
        let schema = json!({"type": "object", "properties": {"region": region}});
        let run = async |_, _| Ok(ToolOutput::new("ran"));
        let mut tools = Registry::new();
        tools.register_tool(DynTool::forwarding("run", "Runs.", schema, run)).unwrap();
        Server::new(tools).http_service()
    };
    let current = Arc::new(Mutex::new(version(json!({"type": "string"}))));
    let deployed = Arc::clone(&current);
    let answer = async move |request: Request| {
        // A notice would make the client read the list by itself.
        if request.headers().get("mcp-method").is_some_and(|name| name == "subscriptions/listen") {
            std::future::pending::<()>().await;
        }
        let service = deployed.lock().unwrap().clone();
        tower::ServiceExt::oneshot(service, request).await
    };
    let url = serve(Router::new().route("/mcp", any(answer))).await;
    let host = Host::of([ServerConfig::http("web", url)]).await;
    *current.lock().unwrap() = version(json!({"type": "string", "x-mcp-header": "Region"}));
    assert_eq!(host.call("web__run", json!({"region": "eu"})).await.text(), "ran");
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
/// It answers the first call with `status` and `refusal`, and later ones with half an emoji.
async fn refusing_once(status: u16, refusal: Value) -> (Host, Arc<Mutex<Vec<String>>>) {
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
                let status = StatusCode::from_u16(status).unwrap();
                if let Value::String(text) = refusal {
                    return (status, text).into_response();
                }
                let body = json!({"jsonrpc": "2.0", "error": refusal}).to_string();
                let headers = [("content-type", "application/json")];
                return (status, headers, body).into_response();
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
    let (host, received) = refusing_once(400, refusal).await;
    assert_eq!(host.call("web__run", json!({})).await.text(), "cut \u{fffd}");
    assert_eq!(count(&received, "initialize"), 2);
}

#[tokio::test]
async fn an_error_without_an_id_ends_its_call_which_is_not_repeated() {
    let (host, received) =
        refusing_once(400, json!({"code": -32603, "message": "out of cheese"})).await;
    let result = host.call("web__run", json!({})).await;
    assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "out of cheese");
    assert_eq!(host.call("web__run", json!({})).await.error(), None);
    assert_eq!([count(&received, "initialize"), count(&received, "tools/call")], [2, 2]);
}

#[tokio::test]
async fn a_call_that_is_too_large_is_plainly_refused_and_the_session_goes_on() {
    let in_json = json!({"code": -32000, "message": "at most 9 bytes, please"});
    for refusal in [json!("Request body too large"), in_json] {
        let (host, received) = refusing_once(413, refusal).await;
        assert_fails(
            &host.call("web__run", json!({})).await,
            ToolError::INVALID_INPUT,
            "too large",
        );
        assert_eq!(host.call("web__run", json!({})).await.error(), None);
        assert_eq!(count(&received, "initialize"), 1);
    }
}

#[tokio::test]
async fn a_call_that_a_proxy_turns_away_has_not_run() {
    let (host, _) = refusing_once(431, json!("too many headers")).await;
    assert_fails(
        &host.call("web__run", json!({})).await,
        McpClient::UNAVAILABLE,
        "too many headers. Try again",
    );
}
