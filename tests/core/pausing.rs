//! Batches that pause for a verdict, and what follows a denial.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use tool_core::{
    Approval, Batch, Context, DynTool, Hints, Registry, Skip, ToolCall, ToolResult, tool,
};

use crate::registry_of;

/// Adds a word to a file, so that every process leaves its trace.
#[tool]
async fn act(
    #[state] log: &PathBuf,
    word: String,
    #[arg(default)] seconds: u64,
) -> Result<String, String> {
    let mut file = fs::File::options().create(true).append(true).open(log).unwrap();
    write!(file, "{word} ").unwrap();
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    assert_ne!(word, "panic");
    if word == "fail" { Err(word) } else { Ok(word) }
}

/// The tools `read`, `fetch` and `write`. Words that start with `ask` are deferred, and `no` is denied.
fn tools(folder: &Path) -> Registry {
    let act = DynTool::new(Act::new(folder.join("log")));
    let read = act.clone().with_name("read").with_hints(Hints::new().with_read_only(true));
    let fetch = act.clone().with_name("fetch").with_hints(Hints::new().with_independent(true));
    let mut tools = registry_of([read, fetch, act.with_name("write")]);
    tools.add_approval_hook(|call| async move {
        match call.arguments()["word"].as_str().unwrap() {
            "no" => Approval::Deny("not that".into()),
            word if word.starts_with("ask") => Approval::Defer,
            _ => Approval::Allow,
        }
    });
    tools
}

/// The calls of a plan such as `read:a write:b`.
fn calls(plan: &str) -> Vec<ToolCall> {
    let steps = plan.split(' ').map(|step| step.split_once(':').unwrap());
    steps
        .map(|(name, word)| ToolCall::from_value(name, &json!({"word": word})).with_id(word))
        .collect()
}

fn log(folder: &Path) -> String {
    fs::read_to_string(folder.join("log")).unwrap_or_default().trim_end().into()
}

/// The text of each success, and the code of each failure.
fn outline(results: &[ToolResult]) -> String {
    let words =
        results.iter().map(|result| result.error().map_or(result.text(), |error| error.code()));
    words.collect::<Vec<_>>().join(" ")
}

/// Allows the deferred call, if there is one.
fn allow(batch: &mut Batch) {
    if let Some(call) = batch.deferred().cloned() {
        batch.decide(&call, Approval::Allow).unwrap();
    }
}

const FOLDER: &str = "RESUME_BATCH_IN";

#[tokio::test]
async fn a_stored_batch_resumes_in_another_process_and_runs_nothing_twice() {
    if let Some(folder) = env::var_os(FOLDER).map(PathBuf::from) {
        let mut batch: Batch =
            serde_json::from_slice(&fs::read(folder.join("batch")).unwrap()).unwrap();
        allow(&mut batch);
        tools(&folder).run_batch(&mut batch, &Context::new()).await.unwrap();
        return fs::write(folder.join("batch"), json!(batch).to_string()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut batch = Batch::new(calls("write:a read:b read:ask1 read:c write:ask2 write:d"));
    tools(folder.path()).run_batch(&mut batch, &Context::new()).await.unwrap();
    fs::write(folder.path().join("batch"), json!(batch).to_string()).unwrap();
    for (ran, deferred, pending) in [("a b", "ask1", 4), ("a b ask1 c", "ask2", 2)] {
        assert_eq!((log(folder.path()), outline(batch.results())), (ran.into(), ran.into()));
        assert_eq!((batch.deferred().unwrap().id(), batch.pending().len()), (deferred, pending));
        let mut this_test = Command::new(env::current_exe().unwrap());
        let resumed = this_test.arg("a_stored_batch_resumes").env(FOLDER, folder.path()).output();
        assert!(resumed.unwrap().status.success());
        batch = serde_json::from_slice(&fs::read(folder.path().join("batch")).unwrap()).unwrap();
    }
    assert_eq!(log(folder.path()), "a b ask1 c ask2 d");
    assert_eq!((outline(batch.results()), batch.pending()), (log(folder.path()), &[][..]));
}

#[tokio::test]
async fn a_deferred_call_does_not_run_where_nothing_can_pause() {
    let folder = tempfile::tempdir().unwrap();
    let tools = tools(folder.path());
    assert_eq!(outline(&[tools.execute(&calls("write:ask")[0]).await]), "deferred");
    assert_eq!(
        outline(&tools.execute_all(&calls("read:ask write:ask write:a")).await),
        "deferred deferred skipped"
    );
    assert_eq!(log(folder.path()), "");
}

#[tokio::test(start_paused = true)]
async fn once_a_change_has_not_succeeded_later_changes_are_skipped() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let tools = tools(folder.path());
    let with = |arguments| ToolCall::from_value("write", &arguments);
    for (first, expected) in [
        (calls("write:no").remove(0), "denied skipped b skipped"),
        (calls("write:fail").remove(0), "tool_error skipped b skipped"),
        (calls("write:panic").remove(0), "panic skipped b skipped"),
        (calls("wirte:x").remove(0), "unknown_tool skipped b skipped"),
        (with(json!({"word": "x", "seconds": 999})), "timeout skipped b skipped"),
        (with(json!({})), "invalid_input skipped b skipped"),
        (calls("read:fail").remove(0), "tool_error a b c"),
        (calls("read:no").remove(0), "denied a b c"),
        (calls("fetch:fail").remove(0), "tool_error a b c"),
    ] {
        let calls = [vec![first], calls("write:a fetch:b write:c")].concat();
        assert_eq!(outline(&tools.execute_all(&calls).await), expected);
        let mut batch = Batch::new(calls.clone());
        tools.run_batch(&mut batch, &cx).await.unwrap();
        assert_eq!(outline(batch.results()), expected);
        let mut batch = Batch::new(calls).with_skip(Skip::Never);
        tools.run_batch(&mut batch, &cx).await.unwrap();
        assert_eq!(outline(&batch.results()[1..]), "a b c");
    }
}

#[tokio::test]
async fn a_verdict_is_for_the_deferred_call_alone() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let mut tools = tools(folder.path());
    let calls = calls("write:ask write:a");
    let (mut batch, asked, later) = (Batch::new(calls.clone()), &calls[0], &calls[1]);
    batch.decide(asked, Approval::Allow).unwrap_err();
    for _ in 0..2 {
        tools.run_batch(&mut batch, &cx).await.unwrap();
        assert!(batch.deferred().is_some() && batch.results().is_empty());
    }

    batch.decide(later, Approval::Allow).unwrap_err();
    let mut denied = batch.clone();
    denied.decide(asked, Approval::Deny("the person said no".into())).unwrap();
    denied.decide(asked, Approval::Allow).unwrap_err();
    tools.run_batch(&mut denied, &cx).await.unwrap();
    assert_eq!(denied.results()[0].text(), "denied: the person said no");
    assert!(denied.results()[1].text().starts_with(
        "skipped: the call did not run, because the earlier call of `write` did not succeed (denied)"
    ));

    allow(&mut batch);
    tools.add_approval_hook(|_| async { Approval::Deny("the rules have changed".into()) });
    tools.run_batch(&mut batch, &cx).await.unwrap();
    assert_eq!(
        (outline(batch.results()), log(folder.path())),
        ("denied skipped".into(), String::new())
    );
}

#[tokio::test(start_paused = true)]
async fn calls_that_were_under_way_are_not_started_again() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let slow = |word| ToolCall::from_value("read", &json!({"word": word, "seconds": 9}));
    let (tools, mut batch) =
        (tools(folder.path()), Batch::new([slow("a"), slow("b"), calls("write:c").remove(0)]));
    assert!(
        tokio::time::timeout(Duration::from_secs(1), tools.run_batch(&mut batch, &cx))
            .await
            .is_err()
    );
    let mut batch: Batch = serde_json::from_value(json!(batch)).unwrap();
    tools.run_batch(&mut batch, &cx).await.unwrap();
    assert_eq!(
        (outline(batch.results()), log(folder.path())),
        ("unknown_outcome unknown_outcome c".into(), "a b c".into())
    );
}

#[tokio::test]
async fn each_version_of_the_stored_batch_resumes_and_a_newer_one_is_refused() {
    const CURRENT: &str = include_str!("batch-v2.json");
    let open = |stored| serde_json::from_str::<Batch>(stored).unwrap();
    for stored in [include_str!("batch-v1.json"), CURRENT] {
        let (folder, mut batch) = (tempfile::tempdir().unwrap(), open(stored));
        assert_eq!(
            json!(batch)["results"],
            serde_json::from_str::<Value>(stored).unwrap()["results"]
        );
        // The key is the same each time that the batch is opened.
        batch.decide(open(stored).deferred().unwrap(), Approval::Allow).unwrap();
        tools(folder.path())
            .run_batch(&mut batch, &Context::new().with_principal("ada"))
            .await
            .unwrap();
        assert_eq!(
            (outline(batch.results()), log(folder.path())),
            ("7 sold_out ask".into(), "ask".into())
        );
    }
    assert_eq!(json!(open(CURRENT)), serde_json::from_str::<Value>(CURRENT).unwrap());
    let newer =
        serde_json::from_str::<Batch>(&CURRENT.replace(r#""version": 2"#, r#""version": 3"#));
    assert!(newer.unwrap_err().to_string().contains("version 3"));
}

#[tokio::test]
async fn hooks_hear_nothing_of_the_calls_behind_a_pause() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let (mut tools, (sender, heard)) = (tools(folder.path()), std::sync::mpsc::channel());
    tools.add_result_hook(move |result, _| sender.send(result.id().to_owned()).unwrap());
    let mut batch = Batch::new(calls("read:ask1 read:ask2 nothing:c"));
    for _ in 0..3 {
        allow(&mut batch);
        tools.run_batch(&mut batch, &cx).await.unwrap();
    }
    let mut heard: Vec<String> = heard.try_iter().collect();
    heard.sort();
    assert_eq!(heard, ["ask1", "ask2", "c"]);
}
