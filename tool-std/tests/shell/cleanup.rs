//! However a command ends, nothing of it is left.

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use rustix::process::{self, Pid, Signal, WaitOptions};
use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tool_core::Context;

use crate::alone::is_alone;
use crate::{Bench, assert_says, eventually, host_id, is_running, record};

/// Starts a child, writes its id to the file `name`, and waits for ever.
fn hang(name: &str) -> String {
    format!("echo partial; sleep 900 & {}; wait", record("$!", name))
}

#[tokio::test]
async fn a_leftover_is_ended_and_named() {
    for bench in Bench::of_each_kind() {
        let result = bench.run(&format!("sleep 900 & {}; echo up", record("$!", "pid"))).await;
        assert_says(&result, None, &["[stdout]\nup\n", "were ended", "`background"]);
        assert!(result.data().unwrap()["notes"][0].as_str().unwrap().contains("were ended"));
        assert!(!is_running(bench.pid("pid").await));
    }
}

#[tokio::test]
async fn a_timeout_ends_the_whole_pipeline() {
    let bench = Bench::new();
    let [a, b] = ["a", "b"].map(|name| record("$BASHPID", name));
    let command = format!("echo partial; ({a}; exec sleep 900) | ({b}; exec cat)");
    // On a loaded machine, the first limit may pass before the pipeline has started.
    for limit in [1, 5, 30] {
        let arguments = json!({"command": command, "timeout_secs": limit});
        let result = bench.call("run_shell_command", arguments).await;
        if let (Some(a), Some(b)) = (bench.recorded("a"), bench.recorded("b")) {
            assert_says(
                &result,
                Some("timeout"),
                &[&format!("{limit} s"), "partial", "timeout_secs"],
            );
            assert!(!is_running(a) && !is_running(b));
            return;
        }
    }
    panic!("the pipeline never started");
}

#[tokio::test]
async fn cancelling_ends_even_what_ignores_the_signal_or_starts_its_own_group() {
    let preludes = ["", "trap '' TERM;", "set -m;", "set -m; trap '' TERM;"];
    let cases = preludes
        .into_iter()
        .flat_map(|prelude| Bench::of_each_kind().map(|bench| (prelude, bench)));
    for (prelude, bench) in cases {
        let cx = Context::new();
        let command = format!("{prelude} {}", hang("pid"));
        let (result, pid) = tokio::join!(bench.run_with(&command, &cx), async {
            let pid = bench.pid("pid").await;
            cx.cancel();
            pid
        });
        assert_says(&result, Some("cancelled"), &["partial"]);
        assert!(!is_running(pid), "{prelude}");
    }
}

#[tokio::test]
async fn without_namespaces_a_process_that_starts_its_own_session_does_not_hold_the_call_up() {
    let bench = Bench::without_namespaces();
    let daemon = format!("setsid bash -c '{}; exec sleep 900'", record("$$", "pid"));
    let result =
        bench.run(&format!("{daemon} & until [ -s pid ]; do sleep 0.01; done; echo up")).await;
    let id = host_id(bench.pid("pid").await).unwrap();
    process::kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
    assert_says(&result, None, &["up"]);
}

#[tokio::test]
async fn dropping_a_call_ends_its_command() {
    for bench in Bench::of_each_kind() {
        let command = format!("set -m; {}", hang("pid"));
        let pid = tokio::select! {
            result = bench.run(&command) => panic!("{}", result.text()),
            pid = bench.pid("pid") => pid,
        };
        eventually(|| !is_running(pid)).await;
    }
}

#[tokio::test]
async fn shutdown_ends_commands_and_jobs_of_every_agent() {
    let bench = Bench::new();
    let (agent, command) = (bench.agent(), hang("c"));
    bench.job(&hang("a")).await;
    agent.job(&hang("b")).await;
    let (result, ()) = tokio::join!(bench.run(&command), async {
        let pids = [bench.pid("a").await, bench.pid("b").await, bench.pid("c").await];
        bench.toolbox.shutdown().await;
        assert!(!pids.into_iter().any(is_running));
    });
    assert_says(&result, Some("cancelled"), &["partial"]);
    assert_says(&agent.run("true").await, Some("cancelled"), &["shut"]);
}

#[tokio::test]
async fn an_agent_that_ends_takes_only_its_own_jobs_along() {
    let bench = Bench::new();
    let (shut_down, dropped) = (bench.agent(), bench.agent());
    bench.job(&hang("a")).await;
    shut_down.job(&hang("b")).await;
    dropped.job(&hang("c")).await;
    let [a, b, c] = [bench.pid("a").await, bench.pid("b").await, bench.pid("c").await];

    shut_down.toolbox.shutdown().await;
    assert_eq!([a, b, c].map(is_running), [true, false, true]);
    drop(dropped);
    eventually(|| !is_running(c)).await;
    assert!(is_running(a));
}

#[test]
fn a_job_ends_with_the_last_handle_or_with_the_runtime() {
    ends_with_the_last_handle_or_with_the_runtime(Bench::new);
    ends_with_the_last_handle_or_with_the_runtime(Bench::without_namespaces);
}

fn ends_with_the_last_handle_or_with_the_runtime(bench: fn() -> Bench) {
    let idle = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (first, second) = (bench(), bench());
    let [a, b] = [&first, &second].map(|bench| {
        idle.block_on(bench.job(&format!("set -m; {}", hang("pid"))));
        idle.block_on(bench.pid("pid"))
    });
    let other = Runtime::new().unwrap();

    let Bench { tools, toolbox, root: _root } = first;
    drop(toolbox);
    assert!(is_running(a));
    drop(tools);
    other.block_on(eventually(|| !is_running(a)));

    assert!(is_running(b));
    drop(idle);
    other.block_on(eventually(|| !is_running(b)));
    assert_says(&other.block_on(second.call("shell_job", json!({"id": 1}))), None, &["Stopped"]);
}

#[tokio::test]
async fn the_temporary_folder_goes_however_deep_or_locked_and_no_link_is_followed() {
    // Some disks take a minute to remove this many folders.
    let in_memory = TempDir::new_in("/dev/shm").unwrap();
    if !is_alone(&[("TMPDIR", in_memory.path().as_ref())]) {
        return;
    }
    let bench = Bench::new();
    let command = r#"echo kept > file; ln -s "$PWD" $TMPDIR/link; cd $TMPDIR; mkdir -p 1/1 2/2; chmod 0 2/2 2
        perl -e 'for (1..15000) { mkdir "new" and rename "1", "new/1" and rename "new", "1" or die $! }'"#;
    bench.stdout(command).await;
    bench.toolbox.shutdown().await;
    let root = Arc::clone(&bench.root);
    drop(bench);
    assert_eq!(fs::read_dir(env::temp_dir()).unwrap().count(), 1);
    assert!(root.path().join("file").exists());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_hundred_commands_leave_nothing_behind() {
    if !is_alone(&[("TMPDIR", TempDir::new().unwrap().path().as_ref())]) {
        return;
    }
    // Every orphan now becomes a child of this process, where it can be counted.
    process::set_child_subreaper(Some(process::getpid())).unwrap();
    let count = |folder: &Path| fs::read_dir(folder).unwrap().count();
    let held = || (count(Path::new("/proc/self/fd")), count(&env::temp_dir()));
    let benches = Bench::of_each_kind().map(Arc::new);
    for bench in &benches {
        // Only a shutdown waits until the last descriptor of a command is closed.
        let agent = bench.agent();
        agent.stdout("true").await;
        agent.toolbox.shutdown().await;
    }
    let before = held();

    for batch in 0..10 {
        let bench = &benches[batch % 2];
        let commands = (0..20).map(|n| one_of_many(Arc::clone(bench), batch * 20 + n));
        commands.collect::<JoinSet<_>>().join_all().await;
    }

    for bench in &benches {
        bench.toolbox.shutdown().await;
    }
    assert_eq!(held(), before);
    // Neither a living child nor a zombie.
    assert_eq!(process::wait(WaitOptions::NOHANG).err(), Some(rustix::io::Errno::CHILD));
}

async fn one_of_many(bench: Arc<Bench>, n: usize) {
    let (name, cx) = (n.to_string(), Context::new());
    let hang = format!("touch $TMPDIR/file; {}", hang(&name));
    match n % 6 {
        0 => {
            let arguments = json!({"command": hang, "timeout_secs": 1});
            assert_says(&bench.call("run_shell_command", arguments).await, Some("timeout"), &[]);
        }
        1 => {
            let (result, ()) = tokio::join!(bench.run_with(&hang, &cx), async {
                bench.pid(&name).await;
                cx.cancel();
            });
            assert_says(&result, Some("cancelled"), &["partial"]);
        }
        2 => {
            assert_says(&bench.run("sleep 900 & exit 1").await, Some("command_failed"), &["ended"]);
        }
        _ => assert_eq!(bench.stdout(&format!("mktemp >&2; echo {n} | cat")).await.trim(), name),
    }
}
