//! What belongs to one caller or one session over HTTP.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::http::{Method, Request};
use serde_json::{Value, json};
use tool_core::mcp::{Principal, Server};
use tool_core::{Approval, Context, DynTool, Registry, ToolOutput, tool, tools};

use crate::client::{NEW, OLD, call, request, text};
use crate::http::{Client, messages, next_message};
use crate::probes::{self, Caller};
use crate::questions::{able, accept, answering};

impl Client {
    async fn answer(&self, message: &Value, sign: impl Fn(&mut Request<Body>)) -> Value {
        let mut post = self.post(message);
        sign(&mut post);
        messages(self.send(post).await).await.remove(0)
    }
}

fn as_user(name: &'static str) -> impl Fn(&mut Request<Body>) {
    move |post| {
        let cx = Context::new().with_value(Caller(name)).with_value(Principal::new(name));
        post.extensions_mut().insert(cx);
    }
}

fn with_token(token: &'static str) -> impl Fn(&mut Request<Body>) {
    move |post| drop(post.headers_mut().insert("authorization", token.parse().unwrap()))
}

#[tokio::test]
async fn each_caller_lists_and_calls_their_own_tools() {
    let mut tools = probes::registry();
    tools.add_visibility_hook(|tool, cx| {
        tool.hints().read_only() || cx.value::<Caller>().unwrap().0 == "ada"
    });
    for revision in [OLD, NEW] {
        let service = Server::new(tools.clone()).http_service().without_sessions();
        let client = Client::connect(service, revision).await;
        let list = request(revision, 1, "tools/list", json!({}));
        let echo = request(revision, 2, "tools/call", call("echo", json!({"text": "hi"})));
        let count = |list: Value| list["result"]["tools"].as_array().unwrap().len();
        assert_eq!(count(client.answer(&list, as_user("ada")).await), tools.tools().len());
        assert_eq!(count(client.answer(&list, as_user("bob")).await), 1);
        // The hook panics for a caller without a name.
        assert_eq!(count(client.answer(&list, |_| {}).await), 1);
        assert_eq!(text(&client.answer(&echo, as_user("ada")).await["result"]), "hi");
        assert_eq!(client.answer(&echo, as_user("bob")).await["error"]["code"], -32602);
        if revision == NEW {
            assert_eq!(
                client.answer(&list, as_user("ada")).await["result"]["cacheScope"],
                "private"
            );
        }
    }
}

#[tokio::test]
async fn a_change_reaches_the_stream_of_each_revision() {
    let server = Server::new(probes::registry());
    let old = Client::connect(server.http_service(), OLD).await;
    old.send(old.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))).await;
    let mut get = old.post(&json!({}));
    *get.method_mut() = Method::GET;
    let old_stream = old.send(get).await.into_body();

    let new = Client::connect(server.http_service(), NEW).await;
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    let listen = new.post(&request(NEW, 1, "subscriptions/listen", wanted));
    let mut new_stream = new.send(listen).await.into_body();
    next_message(&mut new_stream).await;

    server.clone().set_tools(server.tools());
    for mut stream in [old_stream, new_stream] {
        assert_eq!(next_message(&mut stream).await["method"], "notifications/tools/list_changed");
    }
}

#[tokio::test]
async fn a_replica_with_the_key_takes_an_answer_from_the_same_caller_only() {
    let mut tools = probes::registry();
    tools.add_approval_hook(|_| async { Approval::Confirm });
    let replica =
        || Client::connect(Server::new(tools.clone()).with_state_key([7; 32]).http_service(), NEW);
    let (first, second) = (replica().await, replica().await);
    let params = call("echo", json!({"text": "hi"}));
    let allowing = |paused: Value| {
        able(answering(params.clone(), &paused["result"], accept(json!({"allow": true}))))
    };

    let retry = allowing(first.answer(&able(params.clone()), as_user("ada")).await);
    assert_eq!(second.answer(&retry, as_user("bob")).await["error"]["code"], -32602);
    assert_eq!(text(&second.answer(&retry, as_user("ada")).await["result"]), "hi");

    let retry = allowing(first.answer(&able(params.clone()), with_token("Bearer a")).await);
    assert_eq!(second.answer(&retry, with_token("Bearer b")).await["error"]["code"], -32602);
    assert_eq!(text(&second.answer(&retry, with_token("Bearer a")).await["result"]), "hi");
}

#[tokio::test]
async fn a_default_that_changes_between_rounds_has_to_be_given_before_it_is_confirmed() {
    static CLOCK: AtomicUsize = AtomicUsize::new(0);

    /// Stamps.
    #[tool]
    async fn stamp(#[arg(default = CLOCK.load(Ordering::Relaxed))] time: usize) -> usize {
        time
    }

    let mut tools = Registry::new();
    tools.add_approval_hook(|_| async { Approval::Confirm }).register_tool(Stamp).unwrap();
    CLOCK.store(1, Ordering::Relaxed);
    let client = Client::connect(Server::new(tools).http_service(), NEW).await;
    let refused = client.answer(&able(call("stamp", json!({}))), |_| {}).await;
    let (_, arguments) = text(&refused["result"]).split_once("these arguments: ").unwrap();
    let arguments: Value = serde_json::from_str(arguments).unwrap();

    CLOCK.store(2, Ordering::Relaxed);
    let params = call("stamp", arguments.clone());
    let paused = client.answer(&able(params.clone()), |_| {}).await;
    let retry = able(answering(params, &paused["result"], accept(json!({"allow": true}))));
    assert_eq!(text(&client.answer(&retry, |_| {}).await["result"]), arguments["time"].to_string());
}

#[tokio::test]
async fn the_key_that_gemini_cli_adds_is_dropped_unless_the_tool_declares_it() {
    let schema =
        json!({"type": "object", "properties": {"wait_for_previous": {"type": "boolean"}}});
    let mut tools = probes::registry();
    let repeat = |arguments: Value, _| async move { ToolOutput::json(&arguments) };
    tools.register_tool(DynTool::from_fn("queue", "Repeats.", schema, repeat)).unwrap();
    let server = Server::new(tools.clone());
    let client = Client::connect(server.http_service(), NEW).await;
    for _ in ["at the start", "after a change"] {
        let echo = call("echo", json!({"text": "hi", "wait_for_previous": true}));
        assert_eq!(client.text_of(client.calling(1, echo)).await, "hi");
        let queue = call("queue", json!({"wait_for_previous": true}));
        assert_eq!(client.text_of(client.calling(2, queue)).await, r#"{"wait_for_previous":true}"#);
        server.set_tools(tools.clone());
    }
}

#[tokio::test]
async fn each_session_has_its_own_value() {
    let made = Arc::new(AtomicUsize::new(0));
    let server = Server::new(probes::registry()).with_session_value(move || {
        Caller(["first", "second"][made.fetch_add(1, Ordering::Relaxed)])
    });
    for (revision, name) in [(OLD, "first"), (NEW, "nobody"), (OLD, "second")] {
        let client = Client::connect(server.http_service(), revision).await;
        for id in [1, 2] {
            let said = client.text_of(client.calling(id, call("whoami", json!({})))).await;
            assert_eq!(said, format!("{name} in {id}"));
        }
    }
}

#[tokio::test]
async fn huge_arguments_are_bound_to_a_state_by_their_text() {
    let mut tools = probes::registry();
    tools.add_approval_hook(|_| async { Approval::Confirm });
    let client = Client::connect(Server::new(tools).http_service(), NEW).await;
    let report = |step: u8| call("report", json!({"steps": vec![step; 60_000]}));
    let paused = client.answer(&able(report(1)), |_| {}).await["result"].take();
    let allowing = |params| able(answering(params, &paused, accept(json!({"allow": true}))));
    assert_eq!(client.answer(&allowing(report(2)), |_| {}).await["error"]["code"], -32602);
    assert_eq!(client.answer(&allowing(report(1)), |_| {}).await["result"]["isError"], false);
}

#[tokio::test]
async fn a_call_has_one_key_in_every_round_and_an_equal_call_has_another() {
    let (mut tools, (seen, keys)) = (probes::registry(), std::sync::mpsc::channel());
    tools.add_approval_hook(move |call| {
        seen.send(call.context().idempotency_key().to_owned()).unwrap();
        async { Approval::Confirm }
    });
    let replica =
        || Client::connect(Server::new(tools.clone()).with_state_key([7; 32]).http_service(), NEW);
    let (first, second) = (replica().await, replica().await);
    let params = call("echo", json!({"text": "hi"}));
    for _ in 0..2 {
        let paused = first.answer(&able(params.clone()), |_| {}).await["result"].take();
        let last = able(answering(params.clone(), &paused, accept(json!({"allow": true}))));
        for replica in [&first, &second] {
            assert_eq!(text(&replica.answer(&last, |_| {}).await["result"]), "hi");
        }
    }
    let keys: Vec<_> = keys.try_iter().collect();
    assert_eq!(keys.chunk_by(String::eq).map(<[_]>::len).collect::<Vec<_>>(), [3, 3]);
}

#[tokio::test]
async fn a_client_learns_that_structured_content_is_cut() {
    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Page {
        rows: Vec<u32>,
    }

    /// Gives a record.
    #[tool]
    async fn record() -> Page {
        Page { rows: (0..50_000).collect() }
    }

    /// Gives a list.
    #[tool]
    async fn list() -> Vec<u32> {
        (0..50_000).collect()
    }

    /// Gives a list, and promises no schema.
    #[tool]
    async fn untyped() -> ToolOutput {
        ToolOutput::new("Found.").with_data((0..50_000).collect())
    }

    let mut tools = Registry::new();
    tools.register_all(tools![Record, List, Untyped]).unwrap();
    let client = Client::connect(Server::new(tools).http_service(), NEW).await;
    let result = async |name| {
        let message = request(NEW, 1, "tools/call", call(name, json!({})));
        client.answer(&message, |_| {}).await["result"].take()
    };
    let says_cut = |notice: &Value| notice.as_str().unwrap().ends_with("of 50000 items");
    assert!(says_cut(&result("record").await["structuredContent"]["truncated"]));
    assert!(says_cut(&result("list").await["_meta"]["tool-core/truncated"]));
    let untyped = result("untyped").await;
    assert!(untyped["structuredContent"].is_null() && text(&untyped).contains("of 50000 items"));
}
