//! Keys, decisions, owners and saving: what keeps a stored call from running twice or for another.

use std::future::{pending, ready};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tool_core::{
    Answer, Approval, Batch, BatchErrorKind, Context, Registry, ToolCall, anyhow, tool,
};

use crate::registry_with;

type Keys = Mutex<Vec<String>>;

/// Pays, and never hears back if the amount is zero.
#[tool]
async fn pay(#[state] keys: &Keys, #[context] cx: &Context, cents: u32) {
    keys.lock().unwrap().push(cx.idempotency_key().into());
    if cents == 0 {
        pending::<()>().await;
    }
}

fn shop(hooks: &[Approval]) -> (Registry, impl Fn() -> Vec<String> + use<>) {
    let keys = Arc::<Keys>::default();
    let mut tools = registry_with(Pay::new(Arc::clone(&keys)));
    for answer in hooks {
        let answer = answer.clone();
        tools.add_approval_hook(move |_| ready(answer.clone()));
    }
    (tools, move || keys.lock().unwrap().clone())
}

fn payment() -> ToolCall {
    ToolCall::new("pay", r#"{"cents":5}"#)
}

/// Runs a batch as another process would.
async fn resume(tools: &Registry, batch: &Batch) -> Batch {
    let mut batch = serde_json::from_value(json!(batch)).unwrap();
    tools.run_batch(&mut batch, &Context::new()).await.unwrap();
    batch
}

#[tokio::test]
async fn equal_calls_have_their_own_keys_which_a_second_resumption_repeats() {
    let ((tools, paid), call) = (shop(&[]), payment().with_id("1"));
    let batch = Batch::new([call.clone(), call, payment().with_id("1")]);
    resume(&tools, &batch).await;
    resume(&tools, &batch).await;
    let keys = paid();
    assert_eq!(keys[..3], keys[3..]);
    assert!(keys[0] != keys[1] && keys[1] != keys[2] && keys[0] != keys[2], "{keys:?}");
}

#[tokio::test]
async fn a_decision_that_is_sent_twice_allows_one_call() {
    let (tools, paid) = shop(&[Approval::Defer]);
    let mut batch = resume(&tools, &Batch::new([payment(), payment()])).await;
    let key = batch.deferred().unwrap().key().to_owned();
    batch.decide(&key, Approval::Allow).unwrap();
    let mut later_turn = resume(&tools, &Batch::new([payment()])).await;
    for batch in [&mut resume(&tools, &batch).await, &mut later_turn] {
        assert_eq!(batch.deferred(), Some(&payment()));
        batch.decide(&key, Approval::Allow).unwrap_err();
    }
    assert_eq!(paid(), [key]);
}

#[tokio::test]
async fn each_hook_that_defers_needs_its_own_decision() {
    let (tools, paid) = shop(&[Approval::Defer, Approval::Allow, Approval::Defer]);
    let mut batch = resume(&tools, &Batch::new([payment()])).await;
    let first = batch.deferred().cloned().unwrap();
    assert_eq!(batch.deferred_by(), Some(0));
    batch.decide(&first, Approval::Allow).unwrap();

    batch = resume(&tools, &batch).await;
    let second = batch.deferred().cloned().unwrap();
    assert_eq!((batch.deferred_by(), paid().len()), (Some(2), 0));
    assert!(second.key().chars().all(|it| it.is_ascii_alphanumeric() || it == '_'));
    batch = resume(&tools, &batch).await;
    batch.decide(&first, Approval::Allow).unwrap_err();
    batch.decide(&second, Approval::Allow).unwrap();
    assert_eq!(resume(&tools, &batch).await.results()[0].text(), "ok");
    assert_eq!(paid(), [first.key()]);
}

#[tokio::test]
async fn the_caller_can_confirm_but_cannot_decide_for_the_host() {
    let eager = Context::new().with_asker(|_| ready(Ok(Answer::Accept(json!({"allow": true})))));
    for (hooks, cx, runs) in [
        (&[Approval::Confirm][..], &eager, true),
        (&[Approval::Confirm], &Context::new(), false),
        (&[Approval::Defer], &eager, false),
        (&[Approval::Confirm, Approval::Defer], &eager, false),
    ] {
        let ((tools, _), mut batch) = (shop(hooks), Batch::new([payment()]));
        let result = tools.execute_with(&payment(), cx).await;
        assert!(result.text().starts_with(if runs { "ok" } else { "deferred" }), "{result:?}");
        tools.run_batch(&mut batch, cx).await.unwrap();
        assert_eq!(batch.deferred().is_none(), runs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_that_dies_in_a_change_does_not_make_it_again() {
    let ((tools, paid), mut stored) = (shop(&[]), String::new());
    let (mut batch, cx) =
        (Batch::new([ToolCall::new("pay", r#"{"cents":0}"#), payment()]), Context::new());
    let running = tools.run_batch_saving(&mut batch, &cx, |batch| {
        stored = json!(batch).to_string();
        ready(Ok(()))
    });
    tokio::time::timeout(Duration::from_secs(1), running).await.unwrap_err();
    let batch = resume(&tools, &serde_json::from_str(&stored).unwrap()).await;
    let codes = batch.results().iter().map(|result| result.error().unwrap().code());
    assert_eq!((codes.collect::<Vec<_>>(), paid().len()), (vec!["unknown_outcome", "skipped"], 1));
}

#[tokio::test]
async fn no_call_starts_unless_saving_has_worked() {
    let ((tools, paid), mut batch) = (shop(&[]), Batch::new([payment()]));
    let failing = |_: &Batch| ready(Err(anyhow::anyhow!("disk full")));
    let error = tools.run_batch_saving(&mut batch, &Context::new(), failing).await.unwrap_err();
    assert_eq!((error.kind(), paid().len()), (BatchErrorKind::Save, 0));
    assert_eq!(resume(&tools, &batch).await.results()[0].text(), "ok");
}

#[tokio::test]
async fn a_stored_batch_is_refused_under_another_principal() {
    let ((tools, paid), ada) = (shop(&[Approval::Defer]), Context::new().with_principal("ada"));
    let mut batch = Batch::new([payment()]);
    tools.run_batch(&mut batch, &ada).await.unwrap();
    let mut batch: Batch = serde_json::from_value(json!(batch)).unwrap();
    batch.decide(&batch.deferred().cloned().unwrap(), Approval::Allow).unwrap();
    for other in [Context::new().with_principal("bob"), Context::new()] {
        let error = tools.run_batch(&mut batch, &other).await.unwrap_err();
        assert_eq!((error.kind(), paid().len()), (BatchErrorKind::WrongPrincipal, 0));
    }
    tools.run_batch(&mut batch, &ada).await.unwrap();
    assert_eq!((batch.principal(), paid().len()), (ada.principal(), 1));
}
