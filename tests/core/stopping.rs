//! Timeouts, cancellation and panics.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tool_core::{Context, DynTool, Hints, Progress, ToolCall, tool};

use crate::{call, call_in, registry_with};

/// Works until it is told to stop.
#[tool(timeout_secs = 5)]
async fn polite(#[context] cx: &Context) -> &'static str {
    cx.cancelled().await;
    "3 of 9 done"
}

/// Never ends.
#[tool]
async fn deaf() {
    pending::<()>().await;
}

#[tokio::test(start_paused = true)]
async fn a_timeout_signals_the_tool_and_keeps_its_partial_output() {
    let start = Instant::now();
    let result = call(Polite, "{}").await;
    assert_eq!(start.elapsed().as_secs(), 5);
    assert!(result.text().starts_with("timeout: the call did not finish within 5s"));
    assert!(result.text().ends_with("the tool returned:\n3 of 9 done"));
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_does_not_listen_is_dropped_after_the_grace() {
    let start = Instant::now();
    assert_eq!(call(Deaf, "{}").await.error().unwrap().code(), "timeout");
    assert_eq!(start.elapsed().as_secs(), 120 + 2);
}

#[tokio::test(start_paused = true)]
async fn the_host_cancels_a_running_call_and_later_ones() {
    let (registry, cx, call) =
        (registry_with(Polite), Context::new(), ToolCall::new("polite", "{}"));
    let (result, ()) = tokio::join!(registry.execute_with(&call, &cx), async {
        sleep(Duration::from_secs(1)).await;
        cx.cancel();
    });
    assert!(result.text().starts_with("cancelled: ") && result.text().ends_with("3 of 9 done"));
    assert_eq!(registry.execute_with(&call, &cx).await.text(), "cancelled: the call was cancelled");
}

#[tokio::test(start_paused = true)]
async fn a_timeout_leaves_the_hosts_context_alone() {
    let cx = Context::new();
    assert!(
        registry_with(Polite).execute_with(&ToolCall::new("polite", "{}"), &cx).await.is_error()
    );
    assert!(!cx.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn dropping_a_call_signals_its_context() {
    /// Hands its context out.
    #[tool]
    async fn leak(#[state] slot: &Mutex<Context>, #[context] cx: &Context) {
        *slot.lock().unwrap() = cx.clone();
        pending::<()>().await;
    }

    let slot = Arc::<Mutex<Context>>::default();
    assert!(
        timeout(Duration::from_secs(1), call(Leak::new(Arc::clone(&slot)), "{}")).await.is_err()
    );
    assert!(slot.lock().unwrap().is_cancelled());
}

#[tokio::test]
async fn a_panic_anywhere_becomes_a_result() {
    #[derive(schemars::JsonSchema)]
    struct Bomb;

    impl<'de> serde::Deserialize<'de> for Bomb {
        fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            panic!("boom")
        }
    }

    /// Panics after a wait.
    #[tool]
    async fn late(bomb: Option<Vec<Bomb>>) {
        tokio::task::yield_now().await;
        assert!(bomb.is_some(), "boom");
    }

    /// Panics on the blocking pool.
    #[tool]
    fn blocking() {
        panic!("{}", "boom")
    }

    for (tool, arguments) in [
        (DynTool::new(Late), "{}"),
        (DynTool::new(Late), r#"{"bomb":[1]}"#),
        (DynTool::new(Blocking), "{}"),
    ] {
        let registry = registry_with(tool);
        for _ in 0..2 {
            let result = call_in(&registry, arguments).await;
            assert!(result.text().starts_with("panic: the call panicked. This is a bug"));
        }
    }
}

#[tokio::test]
async fn the_context_carries_the_hosts_values_and_progress() {
    struct User(&'static str);

    /// Says who asks.
    #[tool]
    async fn who(#[context] cx: &Context) -> Option<&'static str> {
        cx.report_progress(Progress::new(1_usize).with_total(2.0).with_message("half"));
        cx.value::<User>().map(|user| user.0)
    }

    let (sender, reports) = std::sync::mpsc::channel();
    let cx =
        Context::new().with_value(User("ada")).with_progress(move |it| sender.send(it).unwrap());
    let results = registry_with(Who).execute_all_with(&[ToolCall::new("who", "{}")], &cx).await;
    assert_eq!(results[0].text(), "ada");
    let report = reports.try_recv().unwrap();
    assert_eq!((report.done(), report.total(), report.message()), (1.0, Some(2.0), Some("half")));
    assert_eq!(call(Who, "{}").await.text(), "null");
}

#[tokio::test(start_paused = true)]
async fn a_context_that_outlives_its_call_still_hears_the_host() {
    /// Leaves its context behind, as for a background task.
    #[tool]
    async fn keep(#[state] kept: &std::sync::OnceLock<Context>, #[context] cx: &Context) {
        kept.set(cx.clone()).unwrap();
    }

    let (kept, host) = (Arc::new(std::sync::OnceLock::new()), Context::new());
    let tools = registry_with(Keep::new(Arc::clone(&kept)));
    assert!(!tools.execute_with(&ToolCall::new("keep", "{}"), &host).await.is_error());
    let heard = || timeout(Duration::from_secs(1), kept.get().unwrap().cancelled());
    assert!(heard().await.is_err());
    host.cancel();
    assert!(heard().await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn the_host_cancels_a_call_that_a_tool_makes() {
    /// Calls another tool.
    #[tool]
    async fn outer(#[context] cx: &Context) -> String {
        registry_with(Polite).execute_with(&ToolCall::new("polite", "{}"), cx).await.text().into()
    }

    let (registry, cx, call) = (registry_with(Outer), Context::new(), ToolCall::new("outer", "{}"));
    let (result, ()) = tokio::join!(registry.execute_with(&call, &cx), async { cx.cancel() });
    assert!(result.text().starts_with("cancelled: ") && result.text().ends_with("3 of 9 done"));
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_change_runs_on_until_its_time_limit() {
    /// Pays, waits, and books.
    #[tool(timeout_secs = 60)]
    async fn trip(seconds: u64) -> &'static str {
        sleep(Duration::from_secs(seconds)).await;
        "booked"
    }

    let reading = Hints::new().with_read_only(true);
    for (hints, seconds, ends_after, expected) in [
        (Hints::new(), 30, 30, "booked"),
        (
            Hints::new(),
            999,
            62,
            "unknown_outcome: the call was cancelled, so its outcome is unknown; check before you repeat it",
        ),
        (Hints::new().with_independent(true), 30, 30, "booked"),
        (reading, 30, 3, "cancelled: the call was cancelled"),
    ] {
        let (tools, cx, start) =
            (registry_with(DynTool::new(Trip).with_hints(hints)), Context::new(), Instant::now());
        let call = ToolCall::new("trip", format!(r#"{{"seconds":{seconds}}}"#));
        let (result, ()) = tokio::join!(tools.execute_with(&call, &cx), async {
            sleep(Duration::from_secs(1)).await;
            cx.cancel();
        });
        assert_eq!((result.text(), start.elapsed().as_secs()), (expected, ends_after));
    }
}

#[test]
fn contexts_that_are_made_from_one_base_are_cancelled_apart_and_with_it() {
    let base = Context::new().with_value("settings");
    let [ada, bob] = ["ada", "bob"].map(|user| base.clone().with_principal(user));
    ada.clone().cancel();
    assert_eq!([&ada, &bob, &base].map(Context::is_cancelled), [true, false, false]);
    base.cancel();
    assert!(bob.is_cancelled());
}
