//! People's verdicts on a script's calls.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tool_core::scripts::{is_in_script, is_script};
use tool_core::{Answer, Approval, Batch, Context, Registry, ToolCall};

use crate::{assert_fails, let_pass, registry, run, script};

pub fn defer_b(tools: &mut Registry) {
    tools.add_approval_hook(|call| async move {
        if call.arguments()["note"] == "b" { Approval::Confirm } else { Approval::Allow }
    });
}

pub const THREE_SAVES: &str = "await tools.save({note: 'a'})
try { await tools.save({note: 'b'}) } catch {}
await tools.save({note: 'c'})";

#[tokio::test]
async fn a_person_is_asked_once_and_their_time_is_not_the_scripts() {
    let (mut tools, saved) = registry();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&asked);
    tools.add_approval_hook(move |call| {
        let record = Arc::clone(&record);
        async move {
            if !call.hints().read_only() && !is_script(call.tool()) {
                record.lock().unwrap().push((call.name().to_owned(), is_in_script(call.context())));
                let_pass(Duration::from_hours(1)).await;
            }
            Approval::Allow
        }
    });
    let code = "await tools.save({note: 'a'}); return tools.add({a: 1, b: 1})";
    assert_eq!(run(&tools, code).await.text(), "2");
    assert_eq!(saved.all(), ["a"]);
    assert_eq!(*asked.lock().unwrap(), [("save".to_owned(), true)]);
}

#[tokio::test]
async fn middleware_that_repeats_read_only_calls_does_not_repeat_a_script() {
    let (mut tools, saved) = registry();
    tools.add_middleware(|call, next| async move {
        match next.clone().run().await {
            Err(_) if call.hints().read_only() => next.run().await,
            outcome => outcome,
        }
    });
    assert!(run(&tools, "await tools.save({note: 'a'}); throw 1").await.is_error());
    assert_eq!(saved.all(), ["a"]);
}

#[tokio::test]
async fn a_deferred_call_ends_the_script_and_no_batch_pauses_for_it() {
    let (mut tools, saved) = registry();
    defer_b(&mut tools);
    let mut batch = Batch::new([script(THREE_SAVES)]);
    tools.run_batch(&mut batch, &Context::new()).await.unwrap();
    let words = ["line 2", "`save` did not run", "outside a script", r#"save({"note":"a"}): ok"#];
    assert_fails(&batch.results()[0], "deferred", &words);
    assert_eq!(saved.all(), ["a"]);
}

#[tokio::test]
async fn a_call_to_confirm_is_put_to_whoever_can_be_asked() {
    for (allow, expected) in [(true, ["a", "b", "c"].as_slice()), (false, &["a", "c"])] {
        let (mut tools, saved) = registry();
        defer_b(&mut tools);
        let cx = Context::new()
            .with_asker(move |_| async move { Ok(Answer::Accept(json!({"allow": allow}))) });
        let result = tools.execute_with(&script(THREE_SAVES), &cx).await;
        assert!(!result.is_error(), "{}", result.text());
        assert_eq!(saved.all(), expected);
    }
}

#[tokio::test]
async fn a_denial_skips_the_changing_calls_made_with_it() {
    let (mut tools, saved) = registry();
    tools.add_approval_hook(|call| async move {
        if call.arguments()["note"] == "a" { Approval::Deny("no".into()) } else { Approval::Allow }
    });
    let code = "await Promise.all(['a', 'b'].map(note => tools.save({note})))";
    let mut batch = Batch::new([script(code), ToolCall::new("save", r#"{"note": "c"}"#)]);
    tools.run_batch(&mut batch, &Context::new()).await.unwrap();
    assert_fails(&batch.results()[0], "denied", &["No call that changes"]);
    assert_fails(&batch.results()[1], "skipped", &[]);
    assert!(saved.all().is_empty());
}

#[tokio::test]
async fn one_users_unanswered_approvals_leave_room_for_anothers_script() {
    let (mut tools, _) = registry();
    defer_b(&mut tools);
    let (asking, mut asked) = tokio::sync::mpsc::unbounded_channel();
    let ada = Context::new().with_principal("ada").with_asker(move |_| {
        asking.send(()).unwrap();
        std::future::pending()
    });
    for _ in 0..16 {
        let (tools, ada) = (tools.clone(), ada.clone());
        tokio::spawn(async move { tools.execute_with(&script(THREE_SAVES), &ada).await });
    }
    for _ in 0..12 {
        asked.recv().await;
    }
    let bob = Context::new().with_principal("bob");
    assert_eq!(tools.execute_with(&script("return 1"), &bob).await.text(), "1");
}
