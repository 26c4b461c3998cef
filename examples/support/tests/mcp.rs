//! Customers who bring their own MCP clients.

use reqwest::{Method, RequestBuilder, Response};
use tool_core::serde_json::{self, Value, json};

use crate::backend::CARD;
use crate::{Assistant, FIRST, SECOND, SUPERVISOR, Site};

const STATELESS: &str = "2026-07-28";

/// A client of 2025-11-25 if it has a session, and a stateless one otherwise.
struct Client<'a> {
    assistant: &'a Assistant,
    user: u32,
    session: Option<String>,
}

impl Assistant {
    fn stateless(&self, user: u32) -> Client<'_> {
        Client { assistant: self, user, session: None }
    }

    fn initializing(&self, user: u32) -> RequestBuilder {
        let params = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "test", "version": "0"},
        });
        let message = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        self.stateless(user).http(Method::POST).json(&message)
    }

    async fn session(&self, user: u32) -> Client<'_> {
        let response = self.initializing(user).send().await.unwrap();
        let session = Some(response.headers()["mcp-session-id"].to_str().unwrap().to_owned());
        Client { assistant: self, user, session }
    }
}

impl Client<'_> {
    fn http(&self, method: Method) -> RequestBuilder {
        let request = self.assistant.request(self.user, method, "/mcp");
        let request = request.header("accept", "application/json, text/event-stream");
        self.session.iter().fold(request, |request, id| request.header("mcp-session-id", id))
    }

    fn request(&self, id: u32, method: &str, mut params: Value) -> RequestBuilder {
        let mut post = self.http(Method::POST);
        if self.session.is_none() {
            post = post.header("mcp-protocol-version", STATELESS).header("mcp-method", method);
            post = params["name"]
                .as_str()
                .into_iter()
                .fold(post, |it, name| it.header("mcp-name", name));
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        }
        post.json(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    }

    /// Every call has the id 1, as with many clients.
    fn calling(&self, params: Value) -> RequestBuilder {
        self.request(1, "tools/call", params)
    }

    async fn call(&self, params: Value) -> Value {
        next_message(&mut self.calling(params).send().await.unwrap()).await
    }

    /// The last round of a stateless refund, which the customer has confirmed.
    async fn confirmed_refund(&self) -> Value {
        let (mut params, paused) = (refund(500), self.call(refund(500)).await["result"].take());
        let key = paused["inputRequests"].as_object().unwrap().keys().next().unwrap();
        params["inputResponses"][key] = consent();
        params["requestState"] = paused["requestState"].clone();
        params
    }
}

/// The body, or the next event of a stream.
async fn next_message(response: &mut Response) -> Value {
    let mut text = String::new();
    loop {
        text.push_str(str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap());
        let mut lines = text.lines().map(|line| line.trim_start_matches("data: "));
        if let Some(message) = lines.find_map(|line| serde_json::from_str(line).ok()) {
            return message;
        }
    }
}

fn text(message: &Value) -> &str {
    message["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{message}"))
}

fn refund(cents: u32) -> Value {
    json!({"name": "refund", "arguments": {"order": 7, "cents": cents}})
}

fn orders() -> Value {
    json!({"name": "orders"})
}

fn consent() -> Value {
    json!({"action": "accept", "content": {"allow": true}})
}

#[tokio::test]
async fn neither_an_error_nor_progress_leaks() {
    let site = Site::new().await;
    let assistant = site.start();
    let client = assistant.stateless(FIRST);
    let mut params = client.confirmed_refund().await;
    params["_meta"]["progressToken"] = "p".into();
    let stream = client.calling(params).send().await.unwrap().text().await.unwrap();
    assert!(stream.contains("Paid to *5556") && !stream.contains(CARD), "{stream}");

    site.set(|books| books.is_down = true);
    assert_eq!(text(&client.call(orders()).await), "tool_error: could not load the orders");
}

#[tokio::test]
async fn another_customer_cannot_use_answer_replay_or_end_a_session() {
    let site = Site::new().await;
    let assistant = site.start();
    let owner = assistant.session(FIRST).await;
    let mut call = owner.calling(refund(500)).send().await.unwrap();
    let question = next_message(&mut call).await;
    let answer = json!({"jsonrpc": "2.0", "id": question["id"], "result": consent()});

    let other = Client { session: owner.session.clone(), ..assistant.stateless(SECOND) };
    for request in [
        other.request(2, "tools/call", orders()),
        other.http(Method::POST).json(&answer),
        other.http(Method::GET).header("last-event-id", "0/0"),
        other.http(Method::DELETE),
    ] {
        assert_eq!(request.send().await.unwrap().status(), 404);
    }
    assert_eq!(site.count("payments"), 0);
    owner.http(Method::POST).json(&answer).send().await.unwrap();
    assert_eq!(text(&next_message(&mut call).await), "Refunded 500 cents to *5556");
}

#[tokio::test]
async fn only_a_supervisor_has_the_staffs_tool_and_it_does_not_pass_off_nan_as_a_result() {
    let site = Site::new().await;
    let assistant = site.start();
    for (user, is_listed) in [(FIRST, false), (SUPERVISOR, true)] {
        let list = assistant.stateless(user).request(1, "tools/list", json!({})).send().await;
        assert_eq!(list.unwrap().text().await.unwrap().contains("refund_rate"), is_listed);
    }
    let rate = || json!({"name": "refund_rate"});
    assert_eq!(assistant.stateless(FIRST).call(rate()).await["error"]["code"], -32602);
    let answer = assistant.stateless(SUPERVISOR).call(rate()).await;
    assert!(answer["result"]["isError"] == true && text(&answer).contains("NaN"), "{answer}");
}

#[tokio::test]
async fn a_customer_is_not_asked_in_a_supervisors_place() {
    let site = Site::new().await;
    let assistant = site.start();
    for client in [assistant.session(FIRST).await, assistant.stateless(SECOND)] {
        assert!(text(&client.call(refund(9000)).await).starts_with("deferred: "));
    }
    assert_eq!(site.count("payments"), 0);
}

#[tokio::test]
async fn a_round_that_is_sent_twice_pays_once_and_an_equal_call_pays_again() {
    let site = Site::new().await;
    let assistant = site.start();
    let client = assistant.stateless(FIRST);
    for payments in [1, 2] {
        let params = client.confirmed_refund().await;
        assert_eq!(assistant.stateless(SECOND).call(params.clone()).await["error"]["code"], -32602);
        for _ in 0..2 {
            assert_eq!(text(&client.call(params.clone()).await), "Refunded 500 cents to *5556");
        }
        assert_eq!(site.count("payments"), payments);
    }
}

#[tokio::test]
async fn a_disconnect_stops_neither_that_refund_nor_another_customers() {
    let site = Site::new().await;
    site.set(|books| books.holds_payments = true);
    let assistant = site.start();
    let (first, second) = (assistant.stateless(FIRST), assistant.stateless(SECOND));
    let leaving = tokio::spawn(first.calling(first.confirmed_refund().await).send());
    let staying = tokio::spawn(second.calling(second.confirmed_refund().await).send());
    site.wait_for(2, "payments").await;
    leaving.abort();
    first.call(orders()).await;

    site.set(|books| books.holds_payments = false);
    site.wait_for(2, "ledger").await;
    let answer = next_message(&mut staying.await.unwrap().unwrap()).await;
    assert_eq!(text(&answer), "Refunded 500 cents to *5556");
}

#[tokio::test]
async fn structured_content_is_bounded_and_fits_its_schema() {
    let site = Site::new().await;
    site.set(|books| books.orders = 50_000);
    let assistant = site.start();
    let answer = assistant.stateless(FIRST).calling(orders()).send().await.unwrap();
    let data = answer.json::<Value>().await.unwrap()["result"]["structuredContent"].take();
    let shown = data.as_array().unwrap();
    assert!(shown.len() > 1000 && shown.iter().all(|order| order["cents"] == 100));
    assert!(data.to_string().len() <= 100 << 10);
}

#[tokio::test]
async fn one_customers_unanswered_approvals_and_sessions_leave_room_for_another() {
    let site = Site::new().await;
    let assistant = site.start();
    let oldest = assistant.session(FIRST).await;
    for id in 1..=1030 {
        let mut call = oldest.request(id, "tools/call", refund(500)).send().await.unwrap();
        assert_eq!(next_message(&mut call).await["method"], "elicitation/create");
    }
    assert_eq!(text(&assistant.stateless(SECOND).call(orders()).await), "[]");

    for _ in 1..2048 {
        assistant.session(FIRST).await;
    }
    let refused = assistant.initializing(SECOND).header("origin", "https://other.example");
    assert_eq!(refused.send().await.unwrap().status(), 403);
    assert_eq!(assistant.initializing(FIRST).send().await.unwrap().status(), 503);
    assert_eq!(text(&assistant.session(SECOND).await.call(orders()).await), "[]");
}
