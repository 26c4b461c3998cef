//! A server's process, from its start to its end.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tokio::time::{sleep, timeout};
use tool_core::ToolError;
use tool_core::mcp_client::{EventKind, ServerConfig};

use crate::{
    Host, RAW_SERVER, assert_fails, assert_has, eventually, hurried, modern, raw, raw_with, skip,
};

/// Runs `script` in `folder`, with the raw server as `$0`.
fn launcher(folder: &TempDir, script: &str) -> ServerConfig {
    ServerConfig::stdio("raw", "sh", ["-c", script, RAW_SERVER]).with_current_dir(folder.path())
}

fn is_running(pid_file: &Path) -> bool {
    let stat = format!("/proc/{}/stat", fs::read_to_string(pid_file).unwrap().trim());
    fs::read_to_string(stat).is_ok_and(|stat| !stat.contains(") Z "))
}

#[tokio::test]
async fn a_server_that_dies_is_started_again_and_its_call_is_not_repeated() {
    let (host, folder) = (Host::of([raw()]).await, TempDir::new().unwrap());
    let (first, log) = (host.inspect().await["pid"].take(), folder.path().join("log"));
    let result = host.call("raw__die", json!({"log": log})).await;
    assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "check that before you repeat it");

    assert_ne!(host.inspect().await["pid"], first);
    assert_eq!(fs::read_to_string(log).unwrap(), "called\n");
    let report = &host.told(EventKind::Disconnected)[0];
    assert_has(report, "exit status: 3");
    assert_has(report, "out of cheese");
}

#[tokio::test]
async fn a_server_that_failed_at_first_joins_later() {
    let folder = TempDir::new().unwrap();
    let mut host = Host::of([launcher(&folder, "test -e ready && exec $0")]).await;
    assert_eq!(host.names().len(), 0);
    fs::write(folder.path().join("ready"), "").unwrap();
    host.client.changed().await;
    assert_eq!(host.names().len(), 7);
}

#[tokio::test]
async fn a_server_that_exits_at_an_unknown_request_is_reached_in_the_old_way() {
    assert_eq!(Host::of([raw().with_env("DIE_AT_DISCOVERY", "1")]).await.names().len(), 7);
}

#[tokio::test]
async fn a_server_that_is_too_slow_for_the_first_probe_gets_another_in_the_same_process() {
    let server = modern().with_env("SLOW_START", "1").with_startup_timeout(Duration::from_hours(1));
    let seen = hurried(Host::of([server])).await.inspect().await;
    let methods = [0, 1, 2, 3].map(|index| &seen["received"][index]["method"]);
    assert_eq!(methods, ["server/discover", "initialize", "server/discover", "tools/list"]);
}

async fn assert_is_replaced(host: &Host, pid: &serde_json::Value, reason: &str) {
    assert_has(&host.told(EventKind::Disconnected)[0], reason);
    assert!(!Path::new(&format!("/proc/{pid}")).exists());
    assert_ne!(host.inspect().await["pid"], *pid);
}

#[tokio::test]
async fn a_server_that_floods_the_client_with_pings_is_dropped() {
    for reads in [false, true] {
        let host = Host::of([raw_with(&json!([{"name": "flood"}]))]).await;
        let pid = host.inspect().await["pid"].take();
        let result = host.call("raw__flood", json!({"reads": reads})).await;
        assert_fails(&result, ToolError::UNKNOWN_OUTCOME, "gave no result: it flooded");
        eventually(async || !host.told(EventKind::Disconnected).is_empty()).await;
        assert_is_replaced(&host, &pid, "flooded").await;
    }
}

#[tokio::test]
async fn a_server_that_stops_reading_is_dropped_once_a_call_has_timed_out() {
    let host = Host::of([raw_with(&json!([{"name": "freeze"}]))]).await;
    let pid = host.inspect().await["pid"].take();
    hurried(async {
        let result = host.call("raw__freeze", json!({})).await;
        assert_fails(&result, ToolError::TIMEOUT, "did not finish");
        // This fills the pipe. Either its own cancellation or the first call's is stuck behind it.
        let result = host.call("raw__reply", json!({"content": "x".repeat(2 << 20)})).await;
        assert_has(result.text(), "check");
        eventually(async || !host.told(EventKind::Disconnected).is_empty()).await;
    })
    .await;
    assert_is_replaced(&host, &pid, "stopped reading").await;
}

#[tokio::test]
async fn a_server_that_is_busy_with_a_call_is_not_dropped_for_a_later_one() {
    let server = raw_with(&json!([{"name": "work"}])).with_call_timeout(Duration::from_hours(1));
    let (host, folder) = (Host::of([server]).await, TempDir::new().unwrap());
    let file = folder.path().join("working");
    let (result, ()) = tokio::join!(host.call("raw__work", json!({"file": file})), async {
        eventually(async || file.exists()).await;
        // This fills the pipe, so its cancellation is stuck.
        let large = host.call("raw__reply", json!({"content": "x".repeat(2 << 20)}));
        hurried(timeout(Duration::from_secs(20), large)).await.unwrap_err();
        hurried(sleep(Duration::from_mins(1))).await;
        fs::remove_file(&file).unwrap();
    });
    assert_eq!(result.text(), r#""done""#);
}

#[tokio::test]
async fn a_silent_server_is_given_up_and_ended() {
    let folder = TempDir::new().unwrap();
    let server =
        launcher(&folder, "echo $$ > pid; echo please log in >&2; : > said; exec sleep 300");
    let starting = Host::of([server.with_startup_timeout(Duration::from_mins(1))]);
    let (host, ()) = tokio::join!(starting, async {
        eventually(async || folder.path().join("said").exists()).await;
        skip(Duration::from_mins(1)).await;
    });
    let report = &host.told(EventKind::Failed)[0];
    assert_has(report, "did not list its tools within 60s");
    assert_has(report, "please log in");
    host.client.shutdown().await;
    assert!(!is_running(&folder.path().join("pid")));
}

#[tokio::test]
async fn a_child_gets_only_the_basic_environment_and_its_own() {
    // Cargo sets this one for the test.
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    let seen = Host::of([raw().with_env("OWN", "1")]).await.inspect().await;
    let has = |name: &str| seen["environment"].as_array().unwrap().contains(&json!(name));
    assert_eq!(["PATH", "OWN", "CARGO_MANIFEST_DIR"].map(has), [true, true, false]);
}

const WITH_STUBBORN_CHILD: &str = "trap '' TERM; sleep 300 & echo $! > pid; exec $0";

#[tokio::test]
async fn nothing_outlives_a_shutdown_or_the_last_tool() {
    for shuts_down in [true, false] {
        let folder = TempDir::new().unwrap();
        let host = Host::of([launcher(&folder, WITH_STUBBORN_CHILD)]).await;
        let pid = folder.path().join("pid");
        assert!(is_running(&pid));
        if shuts_down {
            host.client.shutdown().await;
        } else {
            drop(host);
        }
        eventually(async || !is_running(&pid)).await;
    }
}

#[test]
fn nothing_outlives_the_runtime() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let folder = TempDir::new().unwrap();
    let _host = runtime().block_on(Host::of([launcher(&folder, WITH_STUBBORN_CHILD)]));
    runtime().block_on(eventually(async || !is_running(&folder.path().join("pid"))));
}
