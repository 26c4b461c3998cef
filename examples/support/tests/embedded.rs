//! The assistant's tools in a host that runs them itself.

use std::future::ready;
use std::sync::{Arc, Mutex};

use tool_core::serde_json::{self, Value, json};
use tool_core::{
    Answer, Batch, Context, Conversation, Format, Registry, Step, ToolCall, ToolError, ToolResult,
};

use crate::backend::{CARD, PASSWORD};
use crate::shop::Shop;
use crate::{FIRST, SECOND, Site, http_client};

impl Site {
    fn tools(&self) -> Registry {
        let shop = Shop { http: http_client(), url: self.url.clone() };
        crate::tools::registry(&Arc::new(shop)).unwrap()
    }
}

/// A base for customers who confirm every call.
fn base() -> Context {
    Context::new().with_asker(|_| ready(Ok(Answer::Accept(json!({"allow": true})))))
}

fn signed_in(base: &Context, user: u32) -> Context {
    base.clone().with_principal(user.to_string())
}

fn refund_and_notice() -> [ToolCall; 2] {
    [
        ToolCall::from_value("refund", &json!({"order": 7, "cents": 500})),
        ToolCall::from_value("notify", &json!({"text": "Your refund is on its way."})),
    ]
}

fn codes(results: &[ToolResult]) -> Vec<&str> {
    results.iter().map(|result| result.error().map_or("ok", ToolError::code)).collect()
}

#[tokio::test]
async fn neither_debug_output_nor_a_panic_leaks() {
    let site = Site::new().await;
    let (mut tools, calls, cx) = (site.tools(), refund_and_notice(), signed_in(&base(), FIRST));
    let mut results = vec![tools.execute_with(&calls[0], &cx).await];
    site.set(|books| books.is_down = true);
    results.push(tools.execute_with(&calls[0], &cx).await);
    tools.add_middleware(|_, _| async { panic!("the password is {PASSWORD}") });
    results.extend(tools.execute_all_with(&calls, &signed_in(&base(), SECOND)).await);

    assert_eq!(codes(&results), ["ok", "tool_error", "panic", "skipped"]);
    let shown = format!("{results:?} {}", json!(results));
    assert!(!shown.contains(CARD) && !shown.contains(PASSWORD), "{shown}");
}

#[tokio::test]
async fn one_customers_cancellation_leaves_anothers_calls_alone() {
    let (site, base) = (Site::new().await, base());
    let (first, second) = (signed_in(&base, FIRST), signed_in(&base, SECOND));
    first.cancel();
    for (cx, expected) in [(first, ["cancelled", "skipped"]), (second, ["ok", "ok"])] {
        let results = site.tools().execute_all_with(&refund_and_notice(), &cx).await;
        assert_eq!(codes(&results), expected);
    }
}

#[tokio::test]
async fn a_batch_that_dies_during_a_payment_resumes_only_for_its_customer_and_pays_once() {
    let (site, stored) = (Site::new().await, Mutex::new(Value::Null));
    site.set(|books| books.holds_payments = true);
    let save = |batch: &Batch| {
        *stored.lock().unwrap() = json!(batch);
        ready(Ok(()))
    };
    let (tools, first) = (site.tools(), signed_in(&base(), FIRST));
    let mut batch = Batch::new(refund_and_notice());
    tokio::select! {
        _ = tools.run_batch_saving(&mut batch, &first, save) => panic!("the payment is held"),
        () = site.wait_for(1, "payments") => {}
    }

    let mut batch: Batch = serde_json::from_value(stored.lock().unwrap().take()).unwrap();
    tools.run_batch(&mut batch, &signed_in(&base(), SECOND)).await.unwrap_err();
    tools.run_batch(&mut batch, &first).await.unwrap();
    assert_eq!(codes(batch.results()), ["unknown_outcome", "skipped"]);
    assert_eq!(site.backend.borrow().requests.len(), 1);
}

#[tokio::test]
async fn an_envelope_is_held_to_the_limit() {
    let site = Site::new().await;
    site.set(|books| books.orders = 50_000);
    let mut chat = Conversation::new(Format::Anthropic, "a-model").with_envelopes(true);
    chat.say("What have I ordered?");
    let call = json!({"type": "tool_use", "id": "1", "name": "orders", "input": {}});
    let reply = json!({"role": "assistant", "content": [call], "stop_reason": "tool_use"});
    chat.receive(Format::Anthropic.read_turn(&reply).unwrap()).unwrap();

    let step = chat.advance(&site.tools(), &signed_in(&base(), FIRST)).await.unwrap();
    let Step::Ask(body) = step else { panic!("{step:?}") };
    let body = body.to_string();
    assert!(body.len() < 200 << 10 && body.contains("of 50000 items"));
}
