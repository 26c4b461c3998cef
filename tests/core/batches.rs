//! The order of the calls in a batch.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::sleep;
use tool_core::{Batch, Context, DynTool, Hints, Registry, Skip, ToolCall, ToolResult, tool};

use crate::registry_of;

type Log = Mutex<Vec<String>>;

/// Logs its start and end.
#[tool]
async fn write(#[state] log: &Log, seconds: u64) -> u64 {
    log.lock().unwrap().push(format!("+{seconds}"));
    sleep(Duration::from_secs(seconds)).await;
    log.lock().unwrap().push(format!("-{seconds}"));
    seconds
}

fn logging(log: &Arc<Log>) -> Registry {
    let write = DynTool::new(Write::new(Arc::clone(log)));
    registry_of([
        write.clone().with_name("read").with_hints(Hints::new().with_read_only(true)),
        write,
    ])
}

fn calls(plan: &[(&str, u64)]) -> Vec<ToolCall> {
    plan.iter()
        .map(|(name, seconds)| ToolCall::new(*name, format!(r#"{{"seconds":{seconds}}}"#)))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn neighbouring_reads_overlap_and_writes_run_alone() {
    let log = Arc::default();
    let plan = [("read", 3), ("read", 1), ("write", 4), ("write", 2), ("read", 5)];
    let results = logging(&log).execute_all(&calls(&plan)).await;
    assert!(results.iter().map(ToolResult::text).eq(["3", "1", "4", "2", "5"]));
    assert_eq!(log.lock().unwrap().join(" "), "+3 +1 -1 -3 +4 -4 +2 -2 +5 -5");
}

#[tokio::test(start_paused = true)]
async fn reads_overlap_up_to_the_limit() {
    let log = Arc::default();
    let mut registry = logging(&log);
    registry.limits_mut().max_parallel_calls = 2;
    registry.execute_all(&calls(&[("read", 9), ("read", 1), ("read", 2)])).await;
    assert_eq!(log.lock().unwrap().join(" "), "+9 +1 -1 +2 -2 -9");
}

async fn without_skipping(tools: &Registry, calls: [ToolCall; 2], cx: &Context) -> Vec<ToolResult> {
    let mut batch = Batch::new(calls).with_skip(Skip::Never);
    tools.run_batch(&mut batch, cx).await.unwrap();
    batch.into_results()
}

/// Blocks until it is released.
#[tool]
fn stuck(#[state] log: &Log, #[state] release: &Mutex<Receiver<()>>) {
    let _released = release.lock().unwrap().recv();
    log.lock().unwrap().push("unstuck".into());
}

#[tokio::test]
async fn no_write_starts_while_timed_out_blocking_work_runs() {
    for is_released in [true, false] {
        let (log, (release, released)) = (Arc::default(), channel());
        let mut registry = logging(&log);
        let stuck = DynTool::new(Stuck::new(Arc::clone(&log), Mutex::new(released)));
        registry.register_tool(stuck.with_timeout(Duration::from_millis(1))).unwrap();
        registry.limits_mut().grace = Duration::ZERO;
        if is_released {
            registry.add_result_hook(move |_, _| {
                let release = release.clone();
                // The one thread comes to this task only once the batch waits.
                tokio::spawn(async move { release.send(()) });
            });
        } else {
            registry.limits_mut().timeout = Duration::from_millis(20);
            registry.add_result_hook(move |_, _| _ = &release);
        }
        let batch = [ToolCall::new("stuck", "{}"), calls(&[("write", 0)]).remove(0)];
        let results = without_skipping(&registry, batch, &Context::new()).await;
        assert_eq!(results[0].error().unwrap().code(), "timeout");
        assert_eq!(
            results[1].text().starts_with("timeout: the call was not started"),
            !is_released
        );
        assert_eq!(log.lock().unwrap().join(" "), if is_released { "unstuck +0 -0" } else { "" });
    }
}

#[tokio::test]
async fn cancelling_ends_the_wait_for_blocking_work() {
    let (log, (release, released), cx) = (Arc::default(), channel(), Context::new());
    let mut registry = logging(&log);
    let stuck = DynTool::new(Stuck::new(Arc::clone(&log), Mutex::new(released)));
    registry.register_tool(stuck.with_timeout(Duration::from_millis(1))).unwrap();
    registry.limits_mut().grace = Duration::ZERO;
    let host = cx.clone();
    registry.add_result_hook(move |_, _| {
        let host = host.clone();
        tokio::spawn(async move { host.cancel() });
    });
    let batch = [ToolCall::new("stuck", "{}"), calls(&[("write", 0)]).remove(0)];
    let results = without_skipping(&registry, batch, &cx).await;
    assert_eq!(results[1].error().unwrap().code(), "cancelled");
    drop(release);
}
