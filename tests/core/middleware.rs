//! Async code around a call.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use tool_core::{Approval, Context, DynTool, Next, ToolCall, ToolError, ToolOutput, tool};

use crate::{call, call_in, refusal, registry_with};

tokio::task_local!(static TENANT: &'static str);

/// Tells what reaches it.
#[tool]
async fn tell(#[context] cx: &Context, #[arg(pattern = "(?i)^[a-z]+$")] word: String) -> String {
    tokio::task::yield_now().await;
    format!(
        "{word} {} {:?} {:?} {:?}",
        cx.call_id(),
        cx.value::<u8>(),
        cx.value::<char>(),
        TENANT.try_get().ok()
    )
}

async fn marking(mark: &str, next: Next) -> Result<ToolOutput, ToolError> {
    Ok(format!("{mark}({})", next.run().await?.text()).into())
}

#[tokio::test]
async fn it_nests_and_keeps_the_schema_and_the_context() {
    let wrapped = DynTool::new(Tell)
        .with_middleware(|_, next| marking("inner", next.with_value('x')))
        .with_middleware(|_, next| TENANT.scope("acme", marking("outer", next)));
    assert_eq!(wrapped.schema(), DynTool::new(Tell).schema());
    let mut tools = registry_with(wrapped);
    tools
        .add_middleware(|_, next| marking("first", next))
        .add_middleware(|_, next| marking("second", next));

    let call = ToolCall::new("tell", r#"{"word":"Hi"}"#).with_id("c1");
    let result = tools.execute_with(&call, &Context::new().with_value(7_u8)).await;
    assert_eq!(
        result.text(),
        r#"first(second(outer(inner(Hi c1 Some(7) Some('x') Some("acme")))))"#
    );
    refusal(&call_in(&tools, r#"{"word":"../x"}"#).await);
}

/// Fails until its third try.
#[tool]
async fn flaky(#[state] tries: &AtomicU32, n: u8) -> Result<u8, &'static str> {
    if tries.fetch_add(1, Ordering::Relaxed) < 2 { Err("not yet") } else { Ok(n) }
}

#[tokio::test]
async fn it_can_answer_alone_or_run_the_tool_again() {
    let tries = Arc::<AtomicU32>::default();
    let tool =
        DynTool::new(Flaky::new(Arc::clone(&tries))).with_middleware(|call, next| async move {
            if call.arguments()["n"] == 0 {
                return Ok("nothing".into());
            }
            loop {
                if let Ok(output) = next.clone().run().await {
                    return Ok(output);
                }
            }
        });
    assert_eq!(call(tool.clone(), r#"{"n":"0"}"#).await.text(), "nothing");
    assert_eq!(tries.load(Ordering::Relaxed), 0);
    assert_eq!(call(tool, r#"{"n":"4"}"#).await.text(), "4");
    assert_eq!(tries.load(Ordering::Relaxed), 3);
}

#[tokio::test(start_paused = true)]
async fn it_runs_after_approval_and_under_the_limits() {
    let (tries, seen) = (Arc::<AtomicU32>::default(), Arc::new(Mutex::new(Vec::new())));
    let (mut tools, log) = (registry_with(Flaky::new(Arc::clone(&tries))), Arc::clone(&seen));
    tools.add_approval_hook(|call| async move {
        if call.arguments()["n"] == 1 { Approval::Deny("no".into()) } else { Approval::Allow }
    });
    tools.add_middleware(move |call, next| {
        log.lock().unwrap().push(call.arguments()["n"].clone());
        assert_ne!(call.arguments()["n"], 2);
        async move {
            call.context().cancelled().await;
            next.run().await
        }
    });
    for (n, code) in [(1, "denied"), (2, "panic"), (3, "timeout")] {
        assert_eq!(call_in(&tools, format!(r#"{{"n":{n}}}"#)).await.error().unwrap().code(), code);
    }
    assert_eq!(*seen.lock().unwrap(), [2, 3]);
    assert_eq!(tries.load(Ordering::Relaxed), 0);
}

#[tokio::test]
async fn a_prepared_call_is_checked_and_has_not_run() {
    let tries = Arc::new(AtomicU32::new(2));
    let (tools, cx) = (registry_with(Flaky::new(Arc::clone(&tries))), Context::new());
    let call = ToolCall::new("flaky", r#"{"n":"4"}"#);
    let prepared = tools.prepare(&call, &cx).unwrap();
    assert_eq!(
        (prepared.tool().name(), &prepared.arguments()["n"], prepared.repairs().len()),
        ("flaky", &4.into(), 1)
    );
    drop(tools.prepare(&call, &cx));
    assert_eq!(tries.load(Ordering::Relaxed), 2);
    assert_eq!(prepared.run().await.text(), "4");

    refusal(&tools.prepare(&ToolCall::new("flaky", "{}"), &cx).unwrap_err());
    let prepared = tools.prepare(&call, &cx).unwrap();
    cx.cancel();
    assert_eq!(prepared.run().await.error().unwrap().code(), "cancelled");
    assert_eq!(tries.load(Ordering::Relaxed), 3);
}
