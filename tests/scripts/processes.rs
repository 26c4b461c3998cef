//! What a script's process holds, and that it is gone once the script is stopped.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::json;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tool_core::{Context, DynTool, Registry, ToolOutput, ToolResult};

use crate::{Saved, assert_fails, let_pass, registry, registry_with, run, script, with_meeting};

/// It takes hours, and the engine cannot interrupt it.
const SLOW_BUILT_IN: &str = r#""a".repeat(2e6).includes("a".repeat(1e6) + "b")"#;

/// A test's runtime has one thread, so these are the processes of its own scripts.
fn children() -> Vec<String> {
    let list = fs::read_to_string("/proc/thread-self/children").unwrap();
    list.split_whitespace().map(str::to_owned).collect()
}

fn is_running(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// The processor time of a process, in hundredths of a second.
fn ticks(process: &str) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.rsplit(") ").next().unwrap().split(' ').nth(11).unwrap().parse().unwrap()
}

fn signal(name: &str, process: &str) {
    let mut kill = Command::new("sh");
    assert!(kill.args(["-c", "kill -s $0 $1", name, process]).status().unwrap().success());
}

/// Blocks the thread, since nothing announces a change in `/proc`.
#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_mins(2), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Starts a script, and returns once it is busy with `code`.
async fn busy_with(
    code: &str,
    (tools, saved): &(Registry, Saved),
    cx: &Context,
) -> (JoinHandle<ToolResult>, String) {
    let (tools, cx, notes) = (tools.clone(), cx.clone(), saved.all().len());
    let call = script(&format!("await tools.save({{note: 'a'}})\n{code}"));
    let running = tokio::spawn(async move { tools.execute_with(&call, &cx).await });
    while saved.all().len() == notes {
        assert!(!running.is_finished(), "{}", running.await.unwrap().text());
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    let process = children().pop().unwrap();
    let before = ticks(&process);
    wait_until(|| ticks(&process) > before + 1);
    (running, process)
}

fn without_time_limit() -> (Registry, Saved) {
    registry_with(|limits| {
        limits.max_compute_time = Duration::MAX;
        limits.max_parallel_scripts = 1;
    })
}

#[tokio::test]
async fn sixteen_scripts_in_a_slow_built_in_are_gone_at_their_limit() {
    let (tools, _) = registry();
    let code = format!("await tools.meet(); {SLOW_BUILT_IN}");
    let (tools, all_started) = with_meeting(tools, 17);
    let mut running = tokio::task::JoinSet::new();
    for _ in 0..16 {
        let (tools, code) = (tools.clone(), code.clone());
        running.spawn(async move { run(&tools, &code).await });
    }
    all_started.wait().await;
    assert_eq!(children().len(), 16);
    while !children().iter().all(|process| ticks(process) > 2) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let_pass(Duration::from_secs(10)).await;
    for result in running.join_all().await {
        assert_fails(&result, "timeout", &["computed for more than 10s"]);
    }
    wait_until(|| children().is_empty());
    assert_eq!(run(&tools, "return 1").await.text(), "1");
}

#[tokio::test]
async fn a_script_that_is_cancelled_or_dropped_is_gone() {
    let host = without_time_limit();
    let swallows_interruptions = "while (true) (async function* () { while (true) {} })().next()";
    for code in [SLOW_BUILT_IN, swallows_interruptions] {
        let cx = Context::new();
        let (running, _) = busy_with(code, &host, &cx).await;
        cx.cancel();
        assert_fails(&running.await.unwrap(), "cancelled", &["- save("]);
        wait_until(|| children().is_empty());

        let (running, process) = busy_with(code, &host, &Context::new()).await;
        // Now it cannot end by itself.
        signal("STOP", &process);
        running.abort();
        assert!(running.await.is_err());
        wait_until(|| children().is_empty());
    }
    assert_eq!(run(&host.0, "return 1").await.text(), "1");
}

#[tokio::test]
async fn a_cancelled_script_does_not_stay_for_a_change_that_runs_on() {
    let (mut tools, _) = without_time_limit();
    let (cx, finish) = (Context::new(), Arc::new(Notify::new()));
    let (host, finished) = (cx.clone(), Arc::clone(&finish));
    let pay = DynTool::from_fn("pay", "Pays.", json!({"type": "object"}), move |_, _| {
        host.cancel();
        let finished = Arc::clone(&finished);
        async move { ToolOutput::json(&finished.notified().await) }
    });
    tools.register_tool(pay.with_timeout(Duration::MAX)).unwrap();
    let call = script("await tools.pay()");
    let (result, ()) = tokio::join!(tools.execute_with(&call, &cx), async {
        cx.cancelled().await;
        // There is one place for scripts.
        assert_eq!(run(&tools, "return 1").await.text(), "1");
        finish.notify_one();
    });
    assert_fails(&result, "cancelled", &["- pay({}): ok"]);
}

#[tokio::test]
async fn a_loop_that_is_stopped_gives_its_line_and_its_log() {
    let code = "console.log('before')\nconst spin = () => { while (true) Math.abs(1) }\nspin()";
    let (running, _) = busy_with(code, &registry(), &Context::new()).await;
    let_pass(Duration::from_secs(10)).await;
    // The clock stands still, so the engine has as long as it needs to give the line.
    let (finish, finished) = std::sync::mpsc::channel::<()>();
    tokio::time::pause();
    tokio::task::spawn_blocking(move || finished.recv());
    assert_fails(&running.await.unwrap(), "timeout", &["at line 3", "It logged:\nbefore"]);
    drop(finish);
}

#[tokio::test]
async fn a_script_ends_even_if_the_hosts_runtime_is_blocked() {
    let host = registry_with(|limits| limits.max_compute_time = Duration::from_millis(1999));
    let (running, process) = busy_with(SLOW_BUILT_IN, &host, &Context::new()).await;
    wait_until(|| !is_running(&process));
    assert_fails(&running.await.unwrap(), "timeout", &["computed for more"]);
}

#[tokio::test]
async fn a_crash_of_the_engine_fails_only_its_script() {
    let host = without_time_limit();
    let (running, process) = busy_with(SLOW_BUILT_IN, &host, &Context::new()).await;
    signal("KILL", &process);
    assert_fails(&running.await.unwrap(), "panic", &["process ended", "SIGKILL", "- save("]);
    assert_eq!(run(&host.0, "return 1").await.text(), "1");
}

#[test]
fn a_runtime_needs_no_io_driver() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    assert_eq!(runtime.block_on(run(&registry().0, "return 1")).text(), "1");
}

/// It runs a second time, as the host.
#[tokio::test]
async fn a_script_has_nothing_of_its_hosts_and_dies_with_it() {
    if env::var_os("HOSTS_SECRET").is_some() {
        let host = without_time_limit();
        let offset = run(&host.0, "return new Date(0).getTimezoneOffset()").await;
        wait_until(|| children().is_empty());
        let (running, process) = busy_with(SLOW_BUILT_IN, &host, &Context::new()).await;
        println!("\nengine {process} {}", offset.text());
        running.await.unwrap();
        return;
    }
    let name = "processes::a_script_has_nothing_of_its_hosts_and_dies_with_it";
    let mut command = Command::new("sh");
    // File 7 stays open across `exec`.
    command.args(["-c", r#"exec "$0" --nocapture --exact "$1" 7<"$0""#]);
    command.arg(env::current_exe().unwrap()).arg(name).env("HOSTS_SECRET", "1").env("TZ", "JST-9");
    // The first only looks like the loader's, and the second alone makes no engine of the host.
    command.env("LD_HOSTS_SECRET", "1").env("TOOL_CORE_SCRIPT_ENGINE", "1");
    let mut host = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let line = lines.find_map(|line| Some(line.strip_prefix("engine ")?.to_owned())).unwrap();
    let (process, offset) = line.split_once(' ').unwrap();

    let folder = Path::new("/proc").join(process);
    let files = fs::read_dir(folder.join("fd")).unwrap().count();
    let current = fs::read_link(folder.join("cwd")).unwrap();
    let [environment, status] =
        ["environ", "status"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    host.kill().unwrap();
    host.wait().unwrap();
    wait_until(|| !is_running(process));

    assert_eq!((files, current.as_path(), offset), (3, Path::new("/"), "-540"));
    assert!(!environment.contains("HOSTS_SECRET"));
    assert!(status.contains("NoNewPrivs:\t1\nSeccomp:\t2"), "{status}");
}

/// It runs a second time, as the host. Only root can give a process two groups' ids.
#[tokio::test]
async fn a_host_that_acts_as_another_runs_no_script() {
    if env::var_os("IS_HOST").is_some() {
        let result = run(&registry().0, "return 1").await;
        assert_fails(&result, "script_failed", &["cannot start", "set-group-ID"]);
    } else if fs::metadata("/proc/self").unwrap().uid() == 0 {
        let mut host = Command::new("setpriv");
        host.args(["--egid=65534", "--keep-groups"]).arg(env::current_exe().unwrap());
        host.args(["--exact", "processes::a_host_that_acts_as_another_runs_no_script"]);
        let report = String::from_utf8(host.env("IS_HOST", "1").output().unwrap().stdout).unwrap();
        assert!(report.contains("1 passed"), "{report}");
    }
}

#[test]
fn a_script_in_a_shared_library_fails_and_says_why() {
    let library = env::current_exe().unwrap().with_file_name("libtool_tests.so");
    let output = Command::new("true").env("LD_PRELOAD", library).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.starts_with("script_failed") && text.contains("shared library"), "{output:?}");
}
