//! A server's questions to the person.

use std::future::ready;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use tool_core::mcp::Server;
use tool_core::mcp_client::ServerConfig;
use tool_core::{Answer, Context, Registry, ToolError, tool};

use crate::http::{app, serve};
use crate::{Host, assert_fails, data, fixture, raw, stateless};

fn form() -> Value {
    let fields = json!({"n": {"type": "integer"}, "unit": {"type": "string", "default": "kg"}});
    json!({"message": "How much?", "requestedSchema": {"type": "object", "properties": fields}})
}

/// Answers the first question with 1, the second with 2, and so on.
fn counting() -> Context {
    let asked = AtomicU32::new(1);
    Context::new().with_asker(move |question| {
        assert!(question.message().ends_with("The MCP server `raw` asks: How much?"));
        ready(Ok(Answer::Accept(json!({"n": asked.fetch_add(1, Ordering::Relaxed)}))))
    })
}

fn accepted(n: u32) -> Value {
    json!({"action": "accept", "content": {"n": n, "unit": "kg"}})
}

#[tokio::test]
async fn a_form_names_its_server_and_gets_its_defaults() {
    let host = Host::of([raw()]).await;
    let result = host.call_with("raw__ask", json!({"questions": [form()]}), &counting()).await;
    assert_eq!(data(&result)["answers"], json!([accepted(1)]));
}

#[tokio::test]
async fn only_a_web_page_is_offered_for_a_visit() {
    let host = Host::of([raw()]).await;
    let cx = Context::new().with_asker(|question| {
        assert_eq!(question.link(), Some("https://example.com/login"));
        ready(Ok(Answer::Decline))
    });
    let visit = |url| json!({"questions": [{"mode": "url", "message": "Log in.", "url": url, "elicitationId": "1"}]});
    let result = host.call_with("raw__ask", visit("https://example.com/login"), &cx).await;
    assert_eq!(data(&result)["answers"], json!([{"action": "decline"}]));
    let result = host.call_with("raw__ask", visit("file:///notes"), &cx).await;
    assert_fails(&result, ToolError::TOOL_ERROR, "neither a form nor a web page");
}

#[tokio::test]
async fn without_an_asker_the_call_fails() {
    let host = Host::of([raw()]).await;
    let result = host.call("raw__ask", json!({"questions": [form()]})).await;
    assert_fails(&result, ToolError::CANNOT_ASK, "cannot be asked");

    // This server is told that nobody can be asked, and refuses the call.
    let result = Host::of([fixture(false)])
        .await
        .call("fixture__test_elicitation", json!({"message": "?"}))
        .await;
    assert_fails(&result, ToolError::CANNOT_ASK, "cannot be asked");
}

/// A client of 2026-07-28 repeats its call with each answer.
#[tokio::test]
async fn through_a_gateway_the_server_gets_the_call_once() {
    for is_legacy in [false, true] {
        let gateway = Host::of([raw()]).await;
        let url = serve(app(&Server::new(gateway.registry()))).await;
        let host = Host::of([ServerConfig::http("via", url).with_legacy(is_legacy)]).await;

        let questions = json!({"questions": [form(), form(), form()]});
        let result = host.call_with("via__raw__ask", questions, &counting()).await;
        assert_eq!(data(&result)["answers"], json!([1, 2, 3].map(accepted)));
        let received = gateway.inspect().await["received"].to_string();
        assert_eq!(received.matches(r#""name":"ask""#).count(), 1);
    }
}

#[tokio::test]
async fn one_users_open_questions_do_not_end_anothers_call_at_a_gateway() {
    /// Asks, and says whether this is still the first call that it got.
    #[tool]
    async fn order(#[context] cx: &Context, #[state] first: &OnceLock<String>) -> String {
        let first = first.get_or_init(|| cx.idempotency_key().into());
        cx.ask::<bool>("Sure?").await.unwrap();
        format!("same call: {}", first == cx.idempotency_key())
    }

    let mut tools = Registry::new();
    tools.register_tool(Order::new(Arc::<OnceLock<String>>::default())).unwrap();
    let shop = Host::of([ServerConfig::http("shop", serve(app(&Server::new(tools))).await)]).await;
    let gateway = Server::new(shop.registry());
    let round = async |user: &str, mut params: Value| {
        params["name"] = "shop__order".into();
        stateless::round(&gateway, params, Context::new().with_principal(user)).await
    };

    let paused = round("ada", json!({})).await;
    for _ in 0..1024 {
        round("bob", json!({})).await;
    }
    let key = paused["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let answers = json!({key: {"action": "accept", "content": {"value": true}}});
    let last = json!({"requestState": paused["requestState"], "inputResponses": answers});
    assert_eq!(round("ada", last).await["content"][0]["text"], "same call: true");
}
