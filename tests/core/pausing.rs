//! Batches that pause for a verdict, and what follows a denial.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde_json::json;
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
    if word == "fail" { Err(word) } else { Ok(word) }
}

/// The tools `read` and `write`. Words that start with `ask` are deferred, and `no` is denied.
fn tools(folder: &Path) -> Registry {
    let act = DynTool::new(Act::new(folder.join("log")));
    let read = act.clone().with_name("read").with_hints(Hints::new().with_read_only(true));
    let mut tools = registry_of([read, act.with_name("write")]);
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
        tools(&folder).run_batch(&mut batch, &Context::new()).await;
        return fs::write(folder.join("batch"), json!(batch).to_string()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut batch = Batch::new(calls("write:a read:b read:ask1 read:c write:ask2 write:d"));
    tools(folder.path()).run_batch(&mut batch, &Context::new()).await;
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
        "deferred deferred a"
    );
    assert_eq!(log(folder.path()), "a");
}

#[tokio::test]
async fn later_changes_are_skipped_as_the_batch_is_set() {
    for (skip, plan, expected) in [
        (Skip::AfterDenial, "write:no write:a read:b write:ask", "denied skipped b skipped"),
        (Skip::AfterDenial, "write:fail write:a", "tool_error a"),
        (Skip::AfterFailure, "write:a nothing:b write:c read:d", "a unknown_tool skipped d"),
        (Skip::Never, "write:no write:a", "denied a"),
    ] {
        let (folder, mut batch) =
            (tempfile::tempdir().unwrap(), Batch::new(calls(plan)).with_skip(skip));
        tools(folder.path()).run_batch(&mut batch, &Context::new()).await;
        assert_eq!(outline(batch.results()), expected);
    }
}

#[tokio::test]
async fn a_verdict_is_for_the_deferred_call_alone() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let mut tools = tools(folder.path());
    let mut batch = Batch::new(calls("write:ask write:a"));
    let [asked, later] = &calls("write:ask write:a")[..] else { unreachable!() };
    batch.decide(asked, Approval::Allow).unwrap_err();
    for _ in 0..2 {
        tools.run_batch(&mut batch, &cx).await;
        assert!(batch.deferred().is_some() && batch.results().is_empty());
    }

    batch.decide(later, Approval::Allow).unwrap_err();
    let mut denied = batch.clone();
    denied.decide(asked, Approval::Deny("the person said no".into())).unwrap();
    denied.decide(asked, Approval::Allow).unwrap_err();
    tools.run_batch(&mut denied, &cx).await;
    assert_eq!(denied.results()[0].text(), "denied: the person said no");
    assert!(denied.results()[1].text().starts_with(
        "skipped: the call did not run, because the earlier call of `write` was denied"
    ));

    allow(&mut batch);
    tools.add_approval_hook(|_| async { Approval::Deny("the rules have changed".into()) });
    tools.run_batch(&mut batch, &cx).await;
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
    tools.run_batch(&mut batch, &cx).await;
    assert_eq!(
        (outline(batch.results()), log(folder.path())),
        ("unknown_outcome unknown_outcome c".into(), "a b c".into())
    );
}

#[tokio::test]
async fn version_1_of_the_stored_batch_resumes_and_a_newer_one_is_refused() {
    const STORED: &str = include_str!("batch-v1.json");
    let (folder, mut batch): (_, Batch) =
        (tempfile::tempdir().unwrap(), serde_json::from_str(STORED).unwrap());
    assert_eq!(json!(batch), serde_json::from_str::<serde_json::Value>(STORED).unwrap());
    allow(&mut batch);
    tools(folder.path()).run_batch(&mut batch, &Context::new()).await;
    assert_eq!(
        (outline(batch.results()), log(folder.path())),
        ("7 sold_out ask".into(), "ask".into())
    );

    let newer =
        serde_json::from_str::<Batch>(&STORED.replace(r#""version": 1"#, r#""version": 2"#));
    assert!(newer.unwrap_err().to_string().contains("version 2"));
}

#[tokio::test]
async fn hooks_hear_nothing_of_the_calls_behind_a_pause() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), Context::new());
    let (mut tools, (sender, heard)) = (tools(folder.path()), std::sync::mpsc::channel());
    tools.add_result_hook(move |result, _| sender.send(result.id().to_owned()).unwrap());
    let mut batch = Batch::new(calls("read:ask1 read:ask2 nothing:c"));
    for _ in 0..3 {
        allow(&mut batch);
        tools.run_batch(&mut batch, &cx).await;
    }
    let mut heard: Vec<String> = heard.try_iter().collect();
    heard.sort();
    assert_eq!(heard, ["ask1", "ask2", "c"]);
}
