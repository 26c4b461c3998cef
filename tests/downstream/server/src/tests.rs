use std::sync::Arc;

use tool_core::serde_json::{self, Value, json};
use tool_core::{Approval, Batch, Context, Format, Registry, ToolCall};

use crate::middleware::CALL_INTERVAL;
use crate::{Desk, User};

fn start() -> (Arc<Desk>, Registry) {
    let desk = Arc::new(Desk::default());
    let tools = desk.registry().unwrap();
    (desk, tools)
}

fn signed_in(name: &str) -> Context {
    Context::new().with_value(User(name.into()))
}

#[tokio::test(start_paused = true)]
async fn an_update_tells_null_from_omitted() {
    let (_, tools) = start();
    let update = async |arguments: Value| {
        tools.execute(&ToolCall::from_value("ticket_update", &arguments)).await
    };
    assert_eq!(update(json!({"id": 0})).await.error().unwrap().data(), Some(&json!({"id": 0})));

    tools
        .execute_with(&ToolCall::new("ticket_open", r#"{"title":"Jam"}"#), &signed_in("Ada"))
        .await;
    assert_eq!(update(json!({"id": 0, "title": "Fire"})).await.text(), "Fire (Ada)");
    assert_eq!(update(json!({"id": 0, "assignee": null})).await.text(), "Fire (unassigned)");
}

#[test]
fn providers_get_the_examples_and_the_null() {
    let (_, tools) = start();
    let anthropic = json!(tools.definitions(Format::Anthropic));
    assert_eq!(anthropic[1]["input_examples"], json!([{"id": 0, "assignee": null}]));

    let openai = json!(tools.definitions("openai-responses-strict".parse().unwrap()));
    assert!(openai[0]["description"].as_str().unwrap().contains("The printer is jammed"));
    assert_eq!([&openai[0]["strict"], &openai[1]["strict"]], [true, false]);
}

#[tokio::test(start_paused = true)]
async fn invoices_need_a_user_and_are_cached_and_rate_limited() {
    let (desk, tools) = start();
    let call = ToolCall::new("billing_invoice", r#"{"order":7}"#);
    let began = tokio::time::Instant::now();
    for name in ["Ada", "Bob", "Ada"] {
        assert_eq!(
            tools.execute_with(&call, &signed_in(name)).await.text(),
            format!("Invoice 7 for {name}")
        );
    }
    assert_eq!(began.elapsed(), 3 * CALL_INTERVAL);

    let anonymous = tools.execute(&call).await;
    assert!(anonymous.text().starts_with("missing_context") && anonymous.text().contains("User"));
    assert_eq!(*desk.ledger.lock().unwrap(), ["read 7", "read 7"]);
}

/// Pauses a batch at its refund, resumes it from JSON on another desk, and gives that desk's ledger.
async fn resume_with(verdict: Approval) -> Vec<String> {
    let (desk, tools) = start();
    let mut batch = Batch::new([
        ToolCall::new("billing_notify", r#"{"text":"Checking"}"#),
        ToolCall::new("billing_refund", r#"{"order":"7"}"#),
        ToolCall::new("billing_notify", r#"{"text":"Refunded"}"#),
    ]);
    tools.run_batch(&mut batch, &signed_in("Ada")).await.unwrap();
    assert_eq!(*desk.ledger.lock().unwrap(), ["sent Checking"]);
    let stored = serde_json::to_string(&batch).unwrap();

    let (desk, tools) = start();
    let mut batch: Batch = serde_json::from_str(&stored).unwrap();
    assert_eq!(batch.deferred().unwrap().arguments(), r#"{"order":7}"#);
    batch.decide(&batch.deferred().cloned().unwrap(), verdict).unwrap();
    tools.run_batch(&mut batch, &signed_in("Ada")).await.unwrap();
    assert_eq!(batch.results().len(), 3);
    desk.ledger.lock().unwrap().clone()
}

#[tokio::test(start_paused = true)]
async fn a_paused_batch_follows_the_verdict_and_repeats_nothing() {
    assert_eq!(resume_with(Approval::Allow).await, ["Ada refunded 7", "sent Refunded"]);
    assert!(resume_with(Approval::Deny("too late".into())).await.is_empty());
}
