//! Middleware that makes shell commands and jobs steps of the history, and says what they changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::oneshot;
use tool_core::{Context, DynTool, Next, PendingCall, ToolError, ToolOutput};

use super::agent::{Store, random_id};
use super::history::{Command, Log, Record, Step};
use super::transaction::describe_changes;
use crate::fs::disk::locked;
use crate::fs::error::quoted;

/// A slice of the first copy is this many files, so other calls need not wait for all of it.
const FILES_AT_A_TIME: usize = 256;

type Outcome = Result<ToolOutput, ToolError>;
type Ended = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

/// Records the commands of one agent.
#[derive(Clone)]
pub(crate) struct Recorder {
    store: Store,
    /// The jobs whose changes `shell_job` has yet to list.
    jobs: Arc<Mutex<HashMap<u64, Job>>>,
}

struct Job {
    command: u64,
    note: oneshot::Receiver<String>,
}

impl Recorder {
    pub(crate) fn new(store: Store) -> Self {
        Self { store, jobs: Arc::default() }
    }

    /// Wraps one of the shell's tools. `job_ended` waits for the job with a given id.
    pub(crate) fn wrap<F>(
        &self,
        tool: DynTool,
        job_ended: impl Fn(u64) -> F + Clone + Send + Sync + 'static,
    ) -> DynTool
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (recorder, job_ended) = (self.clone(), move |id| Box::pin(job_ended(id)) as Ended);
        if tool.name() == "shell_job" {
            tool.with_middleware(move |call, next| {
                recorder.clone().look_at_job(call, next, job_ended.clone())
            })
        } else {
            tool.with_middleware(move |call, next| {
                recorder.clone().run_command(call, next, job_ended.clone())
            })
        }
    }

    /// Trouble with the history never keeps a command from running.
    async fn run_command(
        self,
        call: PendingCall,
        next: Next,
        job_ended: impl Fn(u64) -> Ended,
    ) -> Outcome {
        let (store, cx) = (self.store.clone(), call.context().clone());
        let (agent, tool) = (store.agent.id, call.name().to_owned());
        let command_id = random_id();
        let command = Command { id: command_id, agent, tool, ..Command::default() };
        let ((started, has_started), (ending, has_ending)) =
            (oneshot::channel(), oneshot::channel::<Ended>());
        let (recorded, note) = oneshot::channel();
        // A task of its own also records a command whose call is dropped.
        drop(self.store.tasks.spawn(async move {
            let start = |log: &mut Log, root: &_, cx: &_| log.start_command(root, command, cx);
            let Some(running) =
                store.with_log(&cx, start).await.filter(|running| running.may_run(&cx))
            else {
                return;
            };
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
                Ok(steps) => steps
                    .iter()
                    .rev()
                    .filter_map(|(number, step)| summary(log, *number, step))
                    .collect::<Vec<_>>()
                    .join(" "),
                Err(cause) => {
                    format!("undo_change cannot take back what this command changed: {cause}.")
                }
            };
            let _nobody_asks =
                recorded.send(store.with_log(&Context::new(), end).await.unwrap_or_default());
        }));
        let _cancelled_or_not_recorded = has_started.await;
        let outcome = next.run().await;

        let data = outcome.as_ref().ok().and_then(ToolOutput::data);
        if let Some(id) =
            data.filter(|_| call.arguments()["background"] == true).as_ref().and_then(job_id)
        {
            let _not_recorded = ending.send(job_ended(id));
            locked(&self.store.agent.unreported_jobs).insert(command_id);
            locked(&self.jobs).insert(id, Job { command: command_id, note });
            return outcome;
        }
        drop(ending);
        with_note(outcome, &note.await.unwrap_or_default())
    }

    /// Adds what a job changed to the first report that it has ended.
    async fn look_at_job(
        self,
        call: PendingCall,
        next: Next,
        job_ended: impl Fn(u64) -> Ended,
    ) -> Outcome {
        let outcome = next.run().await;
        let Some(id) = job_id(call.arguments()) else { return outcome };
        let ended = tokio::select! {
            biased;
            () = job_ended(id) => locked(&self.jobs).remove(&id),
            () = std::future::ready(()) => None,
        };
        let Some(Job { command, note }) = ended else { return outcome };
        let note = note.await.unwrap_or_default();
        locked(&self.store.agent.unreported_jobs).remove(&command);
        with_note(outcome, &note)
    }

    /// Copies the tree, so that the first command need not.
    pub(crate) async fn copy_tree(self) {
        let (store, cx) = (&self.store, Context::new());
        let copy = async {
            let mut files = store.with_log(&cx, Log::find_uncopied).await?.ok()?;
            while !files.is_empty() {
                let slice = files.split_off(files.len().saturating_sub(FILES_AT_A_TIME));
                store.with_log(&cx, |log, root, cx| log.copy(root, slice, cx)).await?.ok()?;
                // Other processes poll for the lock.
                tokio::time::sleep(std::time::Duration::from_millis(3)).await;
            }
            Some(())
        };
        store.commands_ended.run_until_cancelled(copy).await;
        cx.cancel();
    }
}

fn job_id(object: &Value) -> Option<u64> {
    object["id"].as_u64()
}

fn summary(log: &Log, number: u64, step: &Step) -> Option<String> {
    let unkept = step
        .records
        .iter()
        .filter(|record| record.replaced_file().is_some_and(|file| !log.objects.has(file)));
    let lost = quoted(step.uncovered.iter().chain(unkept.map(Record::source)));
    let sentences = [
        (!step.records.is_empty())
            .then(|| format!("Step {number}, while it ran: {}.", describe_changes(&step.records))),
        (!lost.is_empty()).then(|| {
            format!("Not covered as it was, so undo_change cannot bring it back: {lost}.")
        }),
        step.unknown.as_ref().map(|cause| {
            format!("undo_change cannot take back what this command changed: {cause}.")
        }),
    ];
    Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
        .filter(|text| !text.is_empty())
}

fn with_note(outcome: Outcome, note: &str) -> Outcome {
    match outcome {
        outcome if note.is_empty() => outcome,
        Ok(output) => Ok(output.with_text(format!("[{note}]"))),
        Err(error) => {
            let noted =
                ToolError::new(error.code().to_owned(), format!("{}\n[{note}]", error.message()));
            Err(error.data().cloned().into_iter().fold(noted, ToolError::with_data))
        }
    }
}
