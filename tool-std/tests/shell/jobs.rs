//! Background jobs.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use tool_core::{Context, ToolCall, ToolResult};

use crate::{Bench, assert_says, is_running, record};

/// Looks at a job until `done` likes the data. Returns all its stdout, and the last look.
async fn follow(bench: &Bench, id: u64, done: impl Fn(&Value) -> bool) -> (String, ToolResult) {
    let mut stdout = String::new();
    for _ in 0..6000 {
        let result = bench.call("shell_job", json!({"id": id})).await;
        let data = result.data().unwrap();
        stdout += data["stdout"].as_str().unwrap();
        if done(&data) {
            return (stdout, result);
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("job {id} never got there: {stdout}");
}

fn has_ended(data: &Value) -> bool {
    data["running"] == false
}

#[tokio::test]
async fn each_look_gives_what_is_new_in_whole_characters() {
    let bench = Bench::new();
    let id = bench
        .job(r"printf 'one\303'; until [ -e go ]; do sleep 0.01; done; printf '\251two'; exit 4")
        .await;
    let (stdout, look) = follow(&bench, id, |data| data["stdout"] != "").await;
    assert_eq!(stdout, "one");
    assert_says(&look, None, &["Still running"]);

    fs::write(bench.path("go"), "").unwrap();
    let (stdout, look) = follow(&bench, id, has_ended).await;
    assert_eq!((stdout.as_str(), &look.data().unwrap()["exit_code"]), ("étwo", &json!(4)));
    let again = bench.call("shell_job", json!({"id": id})).await;
    assert_eq!(again.text(), "Job 1: Exit status 4.\n[no output]");
}

#[tokio::test]
async fn stopping_lets_a_job_clean_up_and_ends_all_of_it() {
    let bench = Bench::new();
    let id = bench
        .job(&format!("trap 'echo tidied' EXIT; sleep 900 & {}; wait", record("$!", "pid")))
        .await;
    let pid = bench.pid("pid").await;
    let result = bench.call("shell_job", json!({"id": id, "stop": true})).await;
    assert_says(&result, None, &["Stopped", "tidied"]);
    assert_eq!(
        result.data().unwrap(),
        json!({"exit_code": null, "stdout": "tidied\n", "stderr": "", "stopped": true, "running": false,
            "notes": ["Step 1, while it ran: created `pid`."]})
    );
    assert!(!is_running(pid));
}

#[tokio::test]
async fn a_job_keeps_a_time_limit_that_it_was_given() {
    let bench = Bench::new();
    let arguments = json!({"command": "sleep 900", "background": true, "timeout_secs": 1});
    bench.call("run_shell_command", arguments).await;
    let result = bench.finish(1).await;
    assert_says(&result, None, &["limit of 1 s"]);
    let data = result.data().unwrap();
    assert_eq!((&data["timed_out_after_secs"], data.get("stopped")), (&json!(1), None));
}

#[tokio::test]
async fn sixteen_jobs_run_at_once_over_all_agents() {
    let bench = Bench::new();
    for _ in 0..16 {
        bench.job("sleep 900").await;
    }
    assert_says(&bench.try_job("true").await, Some("too_many_jobs"), &["16", "1, 2, 3"]);
    assert_says(&bench.agent().try_job("true").await, Some("too_many_jobs"), &[]);
    assert_eq!(bench.stdout("echo foreground").await, "foreground\n");
    bench.call("shell_job", json!({"id": 3, "stop": true})).await;
    assert_eq!(bench.job("true").await, 17);
}

#[tokio::test]
async fn only_old_jobs_that_have_ended_are_forgotten() {
    let bench = Bench::new();
    bench.job("sleep 900").await;
    for _ in 0..70 {
        bench.finish(bench.job("true").await).await;
    }
    assert_says(&bench.call("shell_job", json!({"id": 1})).await, None, &["Still running"]);
    assert_says(&bench.call("shell_job", json!({"id": 2})).await, Some("not_found"), &["jobs: 1."]);
    assert_says(&bench.call("shell_job", json!({"id": 10})).await, None, &["Exit status 0"]);
}

#[tokio::test]
async fn an_agent_sees_only_its_own_jobs() {
    let bench = Bench::new();
    let id = bench.job("sleep 900").await;
    let result = bench.agent().call("shell_job", json!({"id": id, "stop": true})).await;
    assert_says(&result, Some("not_found"), &["no running job"]);
    assert_says(&bench.call("shell_job", json!({"id": id})).await, None, &["Still running"]);
}

#[tokio::test]
async fn a_host_without_jobs_says_so() {
    let bench = Bench::with(|builder| builder.max_jobs(0));
    for result in
        [bench.try_job("touch ran").await, bench.call("shell_job", json!({"id": 1})).await]
    {
        assert_says(&result, Some("invalid_input"), &["no background jobs"]);
    }
    assert!(!bench.path("ran").exists());
}

#[tokio::test]
async fn a_wait_ends_with_the_pattern_the_job_or_the_time() {
    let bench = Bench::new();
    let gate = |name| format!("until [ -e {name} ]; do sleep 0.01; done");
    let id = bench
        .job(&format!("printf rea >&2; {}; echo dy >&2; {}; exit 3", gate("a"), gate("b")))
        .await;
    let wait = |until, wait_secs| {
        bench.call("shell_job", json!({"id": id, "until": until, "wait_secs": wait_secs}))
    };

    // The pattern comes in two pieces.
    let (result, ()) = tokio::join!(wait("^ready$", 60), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        fs::write(bench.path("a"), "").unwrap();
    });
    let data = result.data().unwrap();
    assert_eq!(
        [&data["matched"], &data["running"], &data["stderr"]],
        [&json!(true), &json!(true), &json!("ready\n")]
    );

    let result = wait("ready", 1).await;
    assert_says(&result, None, &["Still running", "has not shown"]);
    assert_eq!(result.data().unwrap()["matched"], false);

    fs::write(bench.path("b"), "").unwrap();
    assert_says(&wait("never", 600).await, None, &["Exit status 3", "has not shown"]);
    assert_says(&wait("(", 1).await, Some("invalid_input"), &["`until`", "backslash"]);
}

#[tokio::test]
async fn a_pattern_is_found_in_output_that_is_cut() {
    let bench = Bench::new();
    let flood = "seq 50000; echo listening; seq 50000";
    let id = bench.job(&format!("{flood}; {}; sleep 900", record("$$", "done"))).await;
    bench.pid("done").await;
    bench.expect(id, "", "listening").await;
    let id = bench.job(&format!("sleep 0.1; {flood}; sleep 900")).await;
    bench.expect(id, "", "listening").await;
}

#[tokio::test]
async fn a_cancelled_wait_leaves_the_job_and_its_output() {
    let (bench, cx) = (Bench::new(), Context::new());
    let id = bench.job(&format!("echo one; {}; sleep 900", record("$$", "pid"))).await;
    let call = ToolCall::from_value("shell_job", &json!({"id": id, "wait_secs": 600}));
    let (result, ()) = tokio::join!(bench.tools.execute_with(&call, &cx), async {
        bench.pid("pid").await;
        cx.cancel();
    });
    assert_says(&result, Some("cancelled"), &[]);
    assert_eq!(bench.expect(id, "", "one").await, "one\n");
}

#[tokio::test]
async fn a_job_with_an_ampersand_is_not_told_to_become_one() {
    let bench = Bench::new();
    let id = bench.job("sleep 900 & echo up").await;
    let result = bench.finish(id).await;
    assert_says(&result, None, &["`wait`"]);
    assert!(!result.text().contains("background"));
    assert_eq!(bench.finish(id).await.text(), "Job 1: Exit status 0.\n[no output]");
}
