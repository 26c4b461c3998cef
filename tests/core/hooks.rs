//! The approval hook and the result hook.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use tool_core::{Approval, Context, ToolCall, tool};

use crate::{call_in, refusal, registry_with};

/// Pays.
#[tool(timeout_secs = 2)]
async fn pay(#[state] paid: &AtomicU32, #[arg(alias = "sum")] amount: u32) {
    sleep(Duration::from_secs(1)).await;
    paid.fetch_add(amount, Ordering::Relaxed);
}

/// Echoes a value, or fails with it.
#[tool]
async fn echo(value: Value, #[arg(default)] fail: bool) -> Result<Value, String> {
    if fail { Err(value.as_str().unwrap().into()) } else { Ok(value) }
}

#[tokio::test(start_paused = true)]
async fn approval_sees_the_repaired_arguments_and_its_wait_is_free() {
    let paid = Arc::<AtomicU32>::default();
    let mut registry = registry_with(Pay::new(Arc::clone(&paid)));
    registry.add_approval_hook(|call| async move {
        sleep(Duration::from_hours(1)).await;
        assert_eq!((call.name(), call.hints().read_only()), ("pay", false));
        match call.arguments()["amount"].as_u64().unwrap() {
            0..100 => Approval::Allow,
            _ => Approval::Deny("too much".into()),
        }
    });
    assert_eq!(call_in(&registry, r#"{"amount":"5"}"#).await.text(), "ok");
    assert_eq!(call_in(&registry, r#"{"sum":"500"}"#).await.text(), "denied: too much");
    refusal(&call_in(&registry, r#"{"amount":"much"}"#).await);
    assert_eq!(paid.load(Ordering::Relaxed), 5);
}

#[tokio::test]
async fn cancelling_ends_the_wait_for_approval() {
    let (mut registry, cx) = (registry_with(Echo), Context::new());
    let host = cx.clone();
    registry.add_approval_hook(move |_| {
        host.cancel();
        std::future::pending()
    });
    let result = registry.execute_with(&ToolCall::new("echo", r#"{"value":1}"#), &cx).await;
    assert_eq!(result.error().unwrap().code(), "cancelled");
}

#[tokio::test]
async fn a_redaction_reaches_text_data_and_errors_before_the_cut() {
    const SECRET: &str = "se\"cret";
    let mut registry = registry_with(Echo);
    registry.limits_mut().max_result_bytes = 100;
    registry.add_result_hook(|result, _| result.rewrite(|text| text.replace(SECRET, "X")));

    let result = call_in(&registry, json!({"value": {SECRET: [SECRET]}})).await;
    assert_eq!((result.text(), result.data()), (r#"{"X":["X"]}"#, Some(json!({"X": ["X"]}))));
    assert_eq!(
        call_in(&registry, json!({"value": SECRET, "fail": true})).await.text(),
        "tool_error: X"
    );
    assert_eq!(
        call_in(&registry, json!({"value": SECRET.repeat(50)})).await.text(),
        "X".repeat(50)
    );
}

#[tokio::test]
async fn a_hook_that_panics_lets_nothing_through() {
    let mut registry = registry_with(Echo);
    registry.add_result_hook(|_, _| panic!("boom"));
    let result = call_in(&registry, r#"{"value":"secret"}"#).await;
    assert!(result.text().starts_with("panic: the host's result hook") && result.data().is_none());

    let mut registry = registry_with(Echo);
    registry.add_approval_hook(|_| async { panic!("boom") });
    assert_eq!(call_in(&registry, r#"{"value":1}"#).await.error().unwrap().code(), "panic");
}

#[tokio::test]
async fn a_second_hook_adds_to_the_first() {
    let mut registry = registry_with(Echo);
    for refused in ["a", "b"] {
        registry.add_approval_hook(move |call| async move {
            if call.arguments()["value"] == refused {
                Approval::Deny("no".into())
            } else {
                Approval::Allow
            }
        });
        registry
            .add_result_hook(move |result, _| result.rewrite(|text| format!("{text}-{refused}")));
    }
    for (value, text) in [("a", "denied: no-a-b"), ("b", "denied: no-a-b"), ("c", "c-a-b")] {
        assert_eq!(call_in(&registry, json!({"value": value})).await.text(), text);
    }
}
