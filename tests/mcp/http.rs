//! The tower service.

mod budget;
mod heartbeat;
mod leaving;
mod users;

use std::future::poll_fn;
use std::pin::Pin;

use axum::body::{Body, HttpBody as _, to_bytes};
use axum::http::{HeaderValue, Method, Request, Response, StatusCode};
use serde_json::{Value, json};
use tokio::time::timeout;
use tool_core::Context;
use tool_core::mcp::{HttpBody, HttpService, Principal, Server};
use tower::ServiceExt;

use crate::asking::{asking, declaring, logging};
use crate::client::{
    NEW, OLD, PATIENCE, call, cancellation, opening, request, text, with_progress,
};
use crate::probes::{self, Caller};
use crate::tools::odd_calls;

pub struct Client {
    service: HttpService,
    revision: &'static str,
    session: Option<HeaderValue>,
    user: User,
}

/// How a client's requests say who sent them.
#[derive(Clone, Copy)]
enum User {
    Anonymous,
    Token(&'static str),
    Principal(&'static str),
}

/// A call whose answer stays unread until this is awaited.
type Call = tokio::task::JoinHandle<Response<HttpBody>>;

impl Client {
    pub async fn connect(service: HttpService, revision: &'static str) -> Self {
        Self::stranger(service, revision).opened_with(&opening(revision)).await
    }

    fn stranger(service: HttpService, revision: &'static str) -> Self {
        Self { service, revision, session: None, user: User::Anonymous }
    }

    async fn opened_with(mut self, opening: &Value) -> Self {
        let response = self.send(self.post(opening)).await;
        self.session = response.headers().get("mcp-session-id").cloned();
        assert!(messages(response).await[0]["result"].is_object());
        self
    }

    async fn new(revision: &'static str) -> Self {
        Self::connect(Server::new(probes::registry()).http_service(), revision).await
    }

    pub fn post(&self, message: &Value) -> Request<Body> {
        let mut post = Request::post("/")
            .header("host", "localhost:8080")
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json")
            .header("mcp-protocol-version", self.revision);
        if let Some(method) = message["method"].as_str() {
            post = post.header("mcp-method", method);
        }
        if let Some(name) = message["params"]["name"].as_str() {
            post = post.header("mcp-name", name);
        }
        if let Some(session) = &self.session {
            post = post.header("mcp-session-id", session);
        }
        post = match self.user {
            User::Anonymous => post,
            User::Token(token) => post.header("authorization", token),
            User::Principal(id) => post.extension(Context::new().with_principal(id)),
        };
        post.body(message.to_string().into()).unwrap()
    }

    fn without_body(&self, method: Method) -> Request<Body> {
        let mut request = self.post(&json!({})).map(|_| Body::empty());
        *request.method_mut() = method;
        request
    }

    fn begin(&self, id: u32, params: Value) -> Call {
        let sending = self.service.clone().oneshot(self.calling(id, params));
        tokio::spawn(async { sending.await.unwrap() })
    }

    pub fn calling(&self, id: u32, params: Value) -> Request<Body> {
        self.post(&request(self.revision, id, "tools/call", params))
    }

    pub async fn send(&self, request: Request<Body>) -> Response<HttpBody> {
        timeout(PATIENCE, self.service.clone().oneshot(request)).await.unwrap().unwrap()
    }

    pub async fn text_of(&self, request: Request<Body>) -> String {
        text(&messages(self.send(request).await).await[0]["result"]).to_owned()
    }

    /// Returns the stream of request 1 once its tool runs.
    async fn begin_waiting(&self) -> HttpBody {
        let waiting = self.calling(1, with_progress(call("wait", json!({}))));
        let mut body = self.send(waiting).await.into_body();
        assert_eq!(next_message(&mut body).await["method"], "notifications/progress");
        body
    }

    async fn assert_wound_up(&self) {
        assert_eq!(self.text_of(self.calling(2, call("await_wind_up", json!({})))).await, "ok");
    }
}

pub async fn next_message(stream: &mut HttpBody) -> Value {
    loop {
        let frame = timeout(PATIENCE, poll_fn(|task| Pin::new(&mut *stream).poll_frame(task)));
        let event = frame.await.unwrap().unwrap().unwrap().into_data().unwrap();
        let mut data =
            str::from_utf8(&event).unwrap().lines().filter_map(|it| it.strip_prefix("data: "));
        if let Some(json) = data.find(|it| it.starts_with('{')) {
            return serde_json::from_str(json).unwrap();
        }
    }
}

/// The messages of a JSON body or of an event stream.
pub async fn messages(response: Response<HttpBody>) -> Vec<Value> {
    let body = timeout(PATIENCE, to_bytes(Body::new(response.into_body()), usize::MAX)).await;
    let body = String::from_utf8(body.unwrap().unwrap().into()).unwrap();
    let lines = body.lines().map(|line| line.trim_start_matches("data: "));
    lines.filter(|it| it.starts_with('{')).map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[tokio::test]
async fn a_call_of_11_mb_works_after_an_oversized_and_a_malformed_one() {
    for revision in [OLD, NEW] {
        let client = Client::new(revision).await;
        let large = client.calling(1, call("length", json!({"text": "x".repeat(11_000_000)})));
        for (body, status) in [
            ("x".repeat(18 << 20), StatusCode::PAYLOAD_TOO_LARGE),
            ("{".into(), StatusCode::BAD_REQUEST),
        ] {
            let bad = client.calling(1, call("length", json!({}))).map(|_| body.into());
            assert_eq!(client.send(bad).await.status(), status);
        }
        assert_eq!(client.text_of(large).await, "11000000");
    }
}

#[tokio::test]
async fn progress_is_streamed_before_the_result() {
    for revision in [OLD, NEW] {
        let client = Client::new(revision).await;
        let reporting = client.calling(1, with_progress(call("report", json!({"steps": [1, 2]}))));
        let stream = messages(client.send(reporting).await).await;
        assert_eq!(stream[0]["params"]["progress"], 1.0);
        assert_eq!(stream[1]["params"]["progress"], 2.0);
        assert_eq!(text(&stream[2]["result"]), "ok");
    }
}

#[tokio::test]
async fn arguments_that_are_not_an_object_reach_the_registry() {
    for revision in [OLD, NEW] {
        let client = Client::new(revision).await;
        for (id, (params, start)) in (1..).zip(odd_calls()) {
            let said = client.text_of(client.calling(id, params)).await;
            assert!(said.starts_with(start), "{said}");
        }
    }
}

#[tokio::test]
async fn a_tools_request_comes_on_the_stream_of_its_call() {
    let service = Server::new(probes::registry()).http_service();
    let client = Client::stranger(service, OLD).opened_with(&declaring(json!({"roots": {}}))).await;
    let call = client.calling(1, asking("roots/list", &Value::Null));
    let mut stream = client.send(call).await.into_body();
    let id = next_message(&mut stream).await["id"].take();
    client.send(client.post(&json!({"jsonrpc": "2.0", "id": id, "result": {"roots": []}}))).await;
    assert_eq!(text(&next_message(&mut stream).await["result"]), r#"{"roots":[]}"#);
}

#[tokio::test]
async fn without_a_session_a_tool_can_neither_ask_nor_log() {
    let service = Server::new(probes::registry()).http_service().without_sessions();
    let client = Client::stranger(service, OLD).opened_with(&declaring(json!({"roots": {}}))).await;
    let client = Client { session: Some(HeaderValue::from_static("of-another-server")), ..client };
    for method in ["roots/list", "ping"] {
        let said = client.text_of(client.calling(1, asking(method, &Value::Null))).await;
        assert!(said.starts_with("client_unsupported: ") && said.contains("session"), "{said}");
    }
    assert_eq!(client.text_of(client.calling(2, logging(&["error"]))).await, "ok");
}

#[tokio::test]
async fn each_session_has_its_own_log_level() {
    let quiet = Client::new(OLD).await;
    let other = Client::connect(quiet.service.clone(), OLD).await;
    let errors_only = request(OLD, 1, "logging/setLevel", json!({"level": "error"}));
    messages(quiet.send(quiet.post(&errors_only)).await).await;
    for (client, first) in [(quiet, "error"), (other, "info")] {
        let mut stream = client.send(client.without_body(Method::GET)).await.into_body();
        assert_eq!(client.text_of(client.calling(2, logging(&["info", "error"]))).await, "ok");
        assert_eq!(next_message(&mut stream).await["params"]["level"], first);
    }
}

#[tokio::test]
async fn logs_that_nobody_listens_to_do_not_hold_up_a_call() {
    let client = Client::new(OLD).await;
    assert_eq!(client.text_of(client.calling(1, logging(&["error"; 200]))).await, "ok");
}

#[tokio::test]
async fn an_old_client_cancels_by_notification() {
    let client = Client::new(OLD).await;
    let _stream = client.begin_waiting().await;
    client.send(client.post(&cancellation(1))).await;
    client.assert_wound_up().await;
}

#[tokio::test]
async fn an_old_client_ends_its_session() {
    let client = Client::new(OLD).await;
    let delete = client.without_body(Method::DELETE);
    assert_eq!(client.send(delete).await.status(), StatusCode::NO_CONTENT);
    let late = client.calling(1, call("whoami", json!({})));
    assert_eq!(client.send(late).await.status(), StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn a_new_client_cancels_by_closing_the_stream() {
    let client = Client::new(NEW).await;
    drop(client.begin_waiting().await);
    client.assert_wound_up().await;
}

#[tokio::test]
async fn shutdown_returns_once_the_calls_have_wound_up() {
    for revision in [OLD, NEW] {
        let (results, finished) = std::sync::mpsc::channel();
        let mut tools = probes::registry();
        tools.add_result_hook(move |result, _| results.send(result.text().to_owned()).unwrap());
        let server = Server::new(tools);
        let _stream = Client::connect(server.http_service(), revision).await.begin_waiting().await;
        timeout(PATIENCE, server.shutdown()).await.unwrap();
        assert!(finished.try_recv().unwrap().ends_with("wound up"));
    }
}

#[tokio::test]
async fn a_layer_can_say_who_is_asking() {
    for revision in [OLD, NEW] {
        let server = Server::new(probes::registry()).with_value(Caller("the host"));
        let client = Client::connect(server.http_service(), revision).await;
        let mut signed_in = client.calling(1, call("whoami", json!({})));
        signed_in.extensions_mut().insert(Context::new().with_value(Caller("ada")));
        assert_eq!(client.text_of(signed_in).await, "ada in 1");
        let mut tagged = client.calling(3, call("whoami", json!({})));
        tagged.extensions_mut().insert(Context::new().with_value("a value of another type"));
        assert_eq!(client.text_of(tagged).await, "the host in 3");
        let anonymous = client.calling(2, call("whoami", json!({})));
        assert_eq!(client.text_of(anonymous).await, "the host in 2");
    }
}

#[tokio::test]
async fn without_sessions_another_replica_answers_an_old_client() {
    let replica = || Server::new(probes::registry()).http_service().without_sessions();
    let client = Client { service: replica(), ..Client::connect(replica(), OLD).await };
    assert_eq!(client.text_of(client.calling(1, call("echo", json!({"text": "hi"})))).await, "hi");
}

#[tokio::test]
async fn only_loopback_and_allowed_hosts_and_origins_are_served() {
    let service = Server::new(probes::registry())
        .http_service()
        .with_allowed_host("tools.example")
        .with_allowed_origin("https://app.example");
    let client = Client::connect(service, NEW).await;
    for (header, value, status) in [
        ("host", "[::1]:9", 200),
        ("host", "tools.example:8443", 200),
        ("host", "other.example", 403),
        ("host", "localhost.other.example", 403),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://app.example", 200),
        ("origin", "https://app.example:8443", 403),
        ("origin", "http://app.example", 403),
        ("origin", "https://other.example", 403),
        ("origin", "null", 403),
    ] {
        let mut request = client.post(&opening(NEW));
        request.headers_mut().insert(header, HeaderValue::from_static(value));
        assert_eq!(client.send(request).await.status(), status, "{header}: {value}");
    }
}

#[tokio::test]
async fn redaction_reaches_an_attachment() {
    /// Exports the settings.
    #[tool_core::tool]
    async fn export() -> tool_core::ToolOutput {
        let file = tool_core::Attachment::new("settings:hunter2", "text/plain", "key=hunter2");
        tool_core::ToolOutput::default().with_attachment(file)
    }
    let mut tools = tool_core::Registry::new();
    tools.register_tool(Export).unwrap();
    tools.add_result_hook(|result, _| result.rewrite(|text| text.replace("hunter2", "***")));
    let client = Client::connect(Server::new(tools).http_service(), NEW).await;
    let answer = messages(client.send(client.calling(1, call("export", json!({})))).await).await;
    assert_eq!(
        answer[0]["result"]["content"][0]["resource"],
        json!({"uri": "settings:***", "mimeType": "text/plain", "text": "key=***"})
    );
}
