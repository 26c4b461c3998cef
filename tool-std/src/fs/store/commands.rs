//! Middleware that makes shell commands and jobs steps of the history, and says what they changed.

use std::pin::Pin;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::oneshot;
use tool_core::{Context, DynTool, Next, PendingCall, ToolError, ToolOutput};

use super::agent::{Store, random_id};
use super::history::{Command, Log, Record, Step};
use super::transaction::describe_changes;
use crate::fs::error::{list, quoted};
use crate::lock::lock;

/// A slice of the first copy is this many files, so other calls need not wait for all of it.
const FILES_AT_A_TIME: usize = 256;

type Outcome = Result<ToolOutput, ToolError>;
type Ended = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Records the commands of one agent.
#[derive(Clone)]
pub(crate) struct Recorder {
    pub(crate) store: Store,
    /// The shell's hook, which waits for the job with a given id.
    pub(crate) job_ended: Arc<dyn Fn(u64) -> Ended + Send + Sync>,
}

impl Recorder {
    /// Wraps the tool that starts commands and jobs, and the one that reports on jobs.
    pub(crate) fn wrap(self, [start, report]: [DynTool; 2]) -> [DynTool; 2] {
        let other = self.clone();
        [
            start.with_middleware(move |call, next| self.clone().run_command(call, next)),
            report.with_middleware(move |call, next| other.clone().look_at_job(call, next)),
        ]
    }

    /// Trouble with the history never keeps a command from running.
    async fn run_command(self, call: PendingCall, next: Next) -> Outcome {
        let (store, cx) = (self.store.clone(), call.context().clone());
        let (id, agent, tool) = (random_id(), store.agent.id, call.name().to_owned());
        let command = Command { id, agent, tool, ..Command::default() };
        let ((started, has_started), (ending, has_ending)) =
            (oneshot::channel(), oneshot::channel::<Ended>());
        // A task of its own also records a command whose call is dropped.
        let note = self.store.tasks.spawn(async move {
            let start = |log: &mut Log, root: &_, cx: &_| log.start_command(root, command, cx);
            let running = store.with_log(&cx, start).await.flatten()?;
            // The context may hold what a job is to end with, such as a session.
            drop(cx);
            let _call_was_dropped = started.send(());
            let ended = async {
                if let Ok(job) = has_ending.await {
                    job.await;
                }
            };
            store.commands_ended.run_until_cancelled(ended).await;
            let end = |log: &mut Log, root: &_, _: &_| match log.end_command(root, running) {
                Ok(steps) => summary(log, &steps),
                Err(cause) => not_known(&cause),
            };
            store.with_log(&Context::new(), end).await
        });
        let _cancelled_or_not_recorded = has_started.await;
        let outcome = next.run().await;

        let started_job = outcome.as_ref().ok().filter(|_| call.arguments()["background"] == true);
        if let Some(job) = started_job.and_then(|output| output.data()?["id"].as_u64()) {
            let _not_recorded = ending.send((self.job_ended)(job));
            // The report may come from another runtime, after this one has gone with its tasks.
            let note = tokio::spawn(note);
            let note = Box::pin(async { note.await.ok().flatten() });
            lock(&self.store.agent.unreported_jobs).insert(job, (id, note));
            return outcome;
        }
        drop(ending);
        with_note(outcome, note.await)
    }

    /// Adds what a job changed to the first report that it has ended.
    async fn look_at_job(self, call: PendingCall, next: Next) -> Outcome {
        let outcome = next.run().await;
        let Some(job) = call.arguments()["id"].as_u64() else { return outcome };
        let ended = tokio::select! {
            biased;
            () = (self.job_ended)(job) => lock(&self.store.agent.unreported_jobs).remove(&job),
            () = std::future::ready(()) => None,
        };
        let Some((_, note)) = ended else { return outcome };
        with_note(outcome, note.await)
    }
}

impl Store {
    /// Copies the tree, so that the first command need not.
    pub(crate) async fn copy_tree(self) {
        let cx = Context::new();
        let copy = async {
            let mut files = self.with_log(&cx, Log::find_uncopied).await?.ok()?;
            while !files.is_empty() {
                let slice = files.split_off(files.len().saturating_sub(FILES_AT_A_TIME));
                self.with_log(&cx, |log, root, cx| log.copy(root, slice, cx)).await?.ok()?;
                // Other processes poll for the lock.
                tokio::time::sleep(std::time::Duration::from_millis(3)).await;
            }
            Some(())
        };
        self.commands_ended.run_until_cancelled(copy).await;
        cx.cancel();
    }
}

/// What one command's steps changed.
fn summary(log: &Log, steps: &[(u64, Step)]) -> String {
    let changing = steps.iter().filter(|(_, step)| !step.records.is_empty());
    let changes = changing.map(|(number, step)| {
        format!("Step {number}, while it ran: {}.", describe_changes(&step.records))
    });
    let lost = quoted(steps.iter().flat_map(|(_, step)| {
        let unkept = step.records.iter().filter(|record| log.lacks_content_for(record));
        step.uncovered.iter().chain(unkept.map(Record::source))
    }));
    let sentences = [
        Some(list(changes, " ")).filter(|changes| !changes.is_empty()),
        (!lost.is_empty()).then(|| {
            format!("Not covered, so undo_change cannot bring it back or move it back: {lost}.")
        }),
        steps.iter().find_map(|(_, step)| step.unknown.as_ref().map(not_known)),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn not_known(cause: &impl std::fmt::Display) -> String {
    format!("undo_change cannot take back what this command changed: {cause}.")
}

fn with_note(outcome: Outcome, note: Option<String>) -> Outcome {
    let Some(note) = note.filter(|note| !note.is_empty()) else { return outcome };
    let noted = |mut data: Value| {
        let mut notes = data["notes"].as_array().cloned().unwrap_or_default();
        notes.push(note.as_str().into());
        data.as_object_mut()?.insert("notes".into(), notes.into());
        Some(data)
    };
    match outcome {
        Ok(output) => {
            let data = output.data().and_then(noted);
            Ok(data.into_iter().fold(output.with_text(format!("[{note}]")), ToolOutput::with_data))
        }
        Err(error) => {
            let data = error.data().cloned().and_then(noted);
            let message = format!("{}\n[{note}]", error.message());
            let error = ToolError::new(error.code().to_owned(), message);
            Err(data.into_iter().fold(error, ToolError::with_data))
        }
    }
}
