//! An author's rmcp server with routes of both kinds, as a client sees it on the wire.

use std::time::Duration;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams,
    RequestMetaObject,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tool_core::rmcp_3::Routes;
use tool_core::{Approval, Attachment, Context, Progress, Registry, ToolOutput, tool, tools};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Total {
    sum: i64,
}

/// Adds.
#[tool(read_only)]
async fn add(#[context] cx: &Context, a: i64, b: i64) -> Total {
    cx.report_progress(Progress::new(1));
    Total { sum: a + b }
}

/// Attaches the id of the request.
#[tool]
async fn export(#[context] request: &RequestContext<RoleServer>) -> ToolOutput {
    let file = Attachment::new("file:///id.txt", "text/plain", request.id.to_string());
    ToolOutput::new("attached").with_attachment(file)
}

/// Waits until it is cancelled, and then takes far longer than the grace period.
#[tool]
async fn wait(#[context] cx: &Context, #[context] seen: &UnboundedSender<&'static str>) {
    seen.send("started").unwrap();
    cx.cancelled().await;
    tokio::time::sleep(Duration::from_mins(1)).await;
    seen.send("finished").unwrap();
}

/// Needs approval.
#[tool]
async fn refund() -> &'static str {
    "refunded"
}

/// Is only for callers with a role.
#[tool]
async fn audit(
    #[context] meta: &RequestMetaObject,
    #[context] _peer: &Peer<RoleServer>,
) -> Option<Value> {
    meta.get("role").cloned()
}

struct Shop(UnboundedSender<&'static str>);

#[rmcp::tool_router]
impl Shop {
    /// Greets.
    #[rmcp::tool]
    #[expect(clippy::unused_self)]
    fn greet(&self) -> String {
        "hello".into()
    }

    fn moved(&self) -> Routes {
        let mut moved = Registry::new();
        moved.register_all(tools![Add, Export, Wait, Refund, Audit]).unwrap();
        moved.add_visibility_hook(|tool, cx| {
            tool.name() != "audit"
                || cx.value::<RequestMetaObject>().is_some_and(|it| it.contains_key("role"))
        });
        moved.add_approval_hook(|call| async move {
            if call.name() == "refund" { Approval::Confirm } else { Approval::Allow }
        });
        Routes::new(&moved).with_value(self.0.clone())
    }

    /// Built anew for each request, as rmcp's own router is by default.
    fn routes(&self) -> ToolRouter<Self> {
        Self::tool_router() + self.moved().router()
    }
}

#[rmcp::tool_handler(router = self.routes())]
impl ServerHandler for Shop {
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = [Self::tool_router().list_all(), self.moved().list_for(&request)];
        Ok(ListToolsResult::with_all_items(tools.concat()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let routes = self.routes();
        if routes.has_route(&params.name) {
            return routes.call(ToolCallContext::new(self, params, request)).await;
        }
        self.moved().call_for(params, &request).await
    }
}

struct Client {
    stream: BufReader<DuplexStream>,
    seen: UnboundedReceiver<&'static str>,
}

impl Client {
    fn connect() -> Self {
        let ((near, far), (sender, seen)) = (tokio::io::duplex(1 << 16), unbounded_channel());
        tokio::spawn(async { Shop(sender).serve(far).await.unwrap().waiting().await });
        Self { stream: BufReader::new(near), seen }
    }

    async fn send(&mut self, message: Value) {
        self.stream.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn request(&mut self, id: u32, method: &str, mut params: Value) {
        let meta = &mut params["_meta"];
        meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        meta["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        meta["progressToken"] = "p".into();
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).await;
    }

    async fn receive(&mut self) -> Value {
        let mut line = String::new();
        let reading = self.stream.read_line(&mut line);
        tokio::time::timeout(Duration::from_mins(1), reading).await.unwrap().unwrap();
        serde_json::from_str(&line).unwrap()
    }

    async fn result(&mut self, id: u32, method: &str, params: Value) -> Value {
        self.request(id, method, params).await;
        self.receive().await["result"].take()
    }
}

#[tokio::test]
async fn the_router_has_both_kinds_of_tools_and_no_hidden_one() {
    let list = json!(Shop(unbounded_channel().0).routes().list_all());
    assert_eq!(names(&list), ["add", "export", "greet", "refund", "wait"]);
    assert_eq!(list[0]["outputSchema"]["required"], json!(["sum"]));
    assert_eq!(list[0]["annotations"]["readOnlyHint"], true);
    let greeting = Client::connect().result(2, "tools/call", json!({"name": "greet"})).await;
    assert_eq!(greeting["content"][0]["text"], "hello");
}

fn names(tools: &Value) -> Vec<&Value> {
    tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect()
}

#[tokio::test]
async fn a_hidden_tool_is_neither_listed_nor_called() {
    let mut client = Client::connect();
    let list = client.result(1, "tools/list", json!({})).await;
    assert_eq!(names(&list["tools"]), ["greet", "add", "export", "wait", "refund"]);
    client.request(2, "tools/call", json!({"name": "audit"})).await;
    assert_eq!(client.receive().await["error"]["code"], -32602);

    let clerk = json!({"role": "clerk"});
    let list = client.result(3, "tools/list", json!({"_meta": clerk})).await;
    assert_eq!(names(&list["tools"]), ["greet", "add", "export", "wait", "refund", "audit"]);
    let result = client.result(4, "tools/call", json!({"name": "audit", "_meta": clerk})).await;
    assert_eq!(result["content"][0]["text"], "clerk");
}

#[tokio::test]
async fn the_key_that_gemini_cli_adds_is_dropped() {
    let params = json!({"name": "export", "arguments": {"wait_for_previous": true}});
    let result = Client::connect().result(1, "tools/call", params).await;
    assert_eq!(result["content"][0]["text"], "attached");
}

#[tokio::test]
async fn a_call_is_repaired_and_reports_progress() {
    let mut client = Client::connect();
    client.request(1, "tools/call", json!({"name": "add", "arguments": {"a": 1, "b": "2"}})).await;
    assert_eq!(client.receive().await["params"]["progressToken"], "p");
    assert_eq!(client.receive().await["result"]["structuredContent"], json!({"sum": 3}));
}

#[tokio::test]
async fn a_tool_reads_rmcps_request_and_attaches_a_file() {
    let result = Client::connect().result(7, "tools/call", json!({"name": "export"})).await;
    assert_eq!(result["content"][1]["resource"]["text"], "7");
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_signals_a_change_and_lets_it_finish() {
    let mut client = Client::connect();
    client.result(1, "tools/list", json!({})).await;
    client.request(2, "tools/call", json!({"name": "wait"})).await;
    assert_eq!(client.seen.recv().await, Some("started"));
    let params = json!({"requestId": 2});
    client
        .send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}))
        .await;
    assert_eq!(client.seen.recv().await, Some("finished"));
}

#[tokio::test(start_paused = true)]
async fn a_disconnect_signals_a_change_and_lets_it_finish() {
    let mut client = Client::connect();
    client.request(1, "tools/call", json!({"name": "wait"})).await;
    assert_eq!(client.seen.recv().await, Some("started"));
    drop(client.stream);
    assert_eq!(client.seen.recv().await, Some("finished"));
}

#[tokio::test]
async fn an_answer_counts_in_a_router_that_is_built_anew() {
    let mut client = Client::connect();
    let question = client.result(1, "tools/call", json!({"name": "refund"})).await;
    let key = question["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let again = json!({
        "name": "refund",
        "requestState": question["requestState"],
        "inputResponses": {key: {"action": "accept", "content": {"allow": true}}},
    });
    assert_eq!(client.result(2, "tools/call", again).await["content"][0]["text"], "refunded");
}
