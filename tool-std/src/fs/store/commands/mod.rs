//! Records the changes that a shell command makes in the undo history.
//!
//! The state directory holds a copy of the tree. It is updated before and after the command, and
//! the difference is what the command changed.

mod changes;
mod index;
mod moves;
mod scan;
mod tree;
mod watch;

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::oneshot;
use tool_core::{Context, Next, PendingCall, ToolError, ToolOutput};

use self::changes::Comparison;
use self::index::Index;
pub(super) use self::tree::Tree;
use super::history::{self, Call, CallId};
use super::lock::FolderLocks;
use super::{Store, locked};

/// The tree as it was when a command started.
struct Checkpoint {
    index: Arc<Index>,
    started: SystemTime,
    first_later_call: CallId,
    /// Keeps every process from removing the copies that `index` names.
    in_use: Option<FolderLocks>,
}

impl Store {
    /// Middleware for the command tool. Trouble with the history never keeps a command from running.
    pub(in crate::fs) async fn record_command(
        self,
        call: PendingCall,
        next: Next,
    ) -> Result<ToolOutput, ToolError> {
        // A job outlives its call, so there is no point at which to compare the tree.
        if call.arguments()["background"] == true {
            return next.run().await;
        }
        let (running, ended) = oneshot::channel::<()>();
        let recorded = self.before_command(call.context()).await.map(|checkpoint| {
            let (store, tool) = (self.clone(), call.name().to_owned());
            // A task of its own also records a command whose call is dropped.
            self.tasks.spawn(async move {
                store.commands_ended.run_until_cancelled(ended).await;
                store.after_command(tool, checkpoint).await
            })
        });
        let may_start = !call.context().is_cancelled();
        let outcome = next.run().await;
        drop(running);
        let note = async { recorded?.await }.await.unwrap_or_else(|cause| {
            tracing::warn!(%cause, "cannot record what a command changes");
            Some(format!("undo_change cannot take back what this command changed: {cause}."))
        });
        match note.filter(|_| may_start) {
            Some(note) => with_note(outcome, &note),
            None => outcome,
        }
    }

    async fn before_command(&self, cx: &Context) -> io::Result<Checkpoint> {
        self.with_tree(cx, |store, tree, cx| {
            let started = SystemTime::now();
            let index = tree.update(store.root(), cx)?;
            let in_use = FolderLocks::try_shared(tree.folder());
            Ok(Checkpoint { index, started, first_later_call: history::now(), in_use })
        })
        .await
    }

    /// Records what has changed since `checkpoint`. Returns a note if a part of it cannot be
    /// undone.
    async fn after_command(
        &self,
        tool: String,
        checkpoint: Checkpoint,
    ) -> io::Result<Option<String>> {
        // A command that was cancelled has changed files too, so nothing cancels this.
        self.with_tree(&Context::new(), move |store, tree, cx| {
            let after = tree.update(store.root(), cx)?;
            let mut note = None;
            if !Arc::ptr_eq(&checkpoint.index, &after) {
                let mut history = store.history();
                let comparison = Comparison {
                    root: store.root(),
                    before: &checkpoint.index,
                    after: &after,
                    started: checkpoint.started,
                    max_file_bytes: store.settings().max_edit_bytes as u64,
                    meanwhile: &history.records_since(checkpoint.first_later_call)?,
                };
                let call = Call::new(store.agent, &tool, comparison.records());
                let draft = history.draft(call, |_, version| tree.content(version));
                note = history.push(draft);
            }
            drop(checkpoint.in_use);
            if let Some(_no_command_runs) = FolderLocks::try_exclusive(&[tree.folder()])
                && let Err(error) = tree.remove_unused_copies()
            {
                tracing::warn!(%error, "cannot tidy the copy of the tree");
            }
            Ok(note)
        })
        .await
    }

    /// Changes take the state directory's lock too, so a scan never sees half of one.
    async fn with_tree<T: Send + 'static>(
        &self,
        cx: &Context,
        work: impl FnOnce(&Self, &mut Tree, &Context) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let folders: Vec<_> = self.shared.state.iter().map(|state| &state.folder).collect();
        let lock = tokio::select! {
            lock = FolderLocks::exclusive(&folders) => lock,
            () = cx.cancelled() => return Err(io::ErrorKind::Interrupted.into()),
        };
        let store = self.clone();
        cx.blocking(move |cx| {
            let _lock = lock;
            let tree = store.shared.tree.as_ref().ok_or(io::ErrorKind::Unsupported)?;
            work(&store, &mut locked(tree), cx)
        })
        .await
    }
}

fn with_note(outcome: Result<ToolOutput, ToolError>, note: &str) -> Result<ToolOutput, ToolError> {
    match outcome {
        Ok(output) => Ok(output.with_text(format!("[{note}]"))),
        Err(error) => {
            let noted =
                ToolError::new(error.code().to_owned(), format!("{}\n[{note}]", error.message()));
            Err(error.data().cloned().into_iter().fold(noted, ToolError::with_data))
        }
    }
}
