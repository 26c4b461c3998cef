//! The end of a transaction: the last checks, the commit, and the updates to the history and the
//! record of reads.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, ErrorKind};

use super::{Change, Transaction};
use crate::fs::error::{
    Result, already_exists, cannot_write, changed_meanwhile, check_cancelled, refuse,
};
use crate::fs::store::commit::Step;
use crate::fs::store::history::{Call, Draft, History, Record};
use crate::fs::store::node::file_version;
use crate::fs::store::root::Root;
use crate::fs::store::{Node, RootPath, os};

impl Transaction<'_> {
    /// Makes the planned changes as one call of `tool`, and returns what the model should know.
    pub(in crate::fs) fn commit(mut self, tool: &str) -> Result<Vec<String>> {
        let steps = self.finish_plan()?;
        let mut history = self.store.history();
        let draft = self.draft(&history, Call::new(self.store.agent, tool, self.records()));
        self.run(steps)?;
        self.notes.extend(history.push(draft));
        Ok(self.notes)
    }

    /// Copies the contents that the plan is about to replace.
    pub(super) fn draft(&self, history: &History, call: Call) -> Draft {
        history.draft(call, |path, _| {
            check_cancelled(self.cx).ok()?;
            Some(self.root.open_file(path).ok()?.0)
        })
    }

    /// Completes the plan, and gives its steps.
    pub(super) fn finish_plan(&mut self) -> Result<Vec<Step>> {
        self.plan_folders()?;
        self.copy_what_cannot_be_renamed()?;
        let steps = self.steps();
        for step in &steps {
            let (Step::Remove { path, .. } | Step::Replace { path, .. }) = step else { continue };
            let change = &self.plan[path];
            let Some(metadata) = &change.metadata else { continue };
            if !change.overrides_read_only && self.root.is_read_only(path, metadata) {
                refuse!(
                    WRITE_ERROR,
                    "`{path}` is read-only. Ask the user whether it should be made writable."
                );
            }
        }
        Ok(steps)
    }

    /// Takes the steps without recording them in the history.
    pub(super) fn run(&mut self, steps: Vec<Step>) -> Result<()> {
        let (root, plan) = (self.root, &self.plan);
        let check = |step: &Step| match step {
            Step::Remove { path, .. } | Step::Replace { path, .. } => {
                check_unmodified(root, path, &plan[path])
            }
            _ => Ok(()),
        };
        steps.iter().try_for_each(check)?;
        check_cancelled(self.cx)?;

        let emptied = (plan.iter())
            .filter(|(_, change)| {
                self.prunes_folders && change.has_effect() && change.after.is_none()
            })
            .filter_map(|(path, _)| root.folders(path).next());
        let to_prune = emptied.collect::<BTreeSet<_>>().into_iter().collect();
        let explain = |step: &Step, cause: io::Error| match (step.path(), cause.kind()) {
            (path, ErrorKind::DirectoryNotEmpty) if plan[path].after.is_some() => {
                already_exists(path)
            }
            (path, _) => cannot_write(path, cause),
        };
        // From here on the call runs to its end, cancelled or not.
        self.commit.run(steps, to_prune, check, explain)?;

        self.note_separated_hard_links();
        self.update_reads();
        Ok(())
    }

    /// The changes as the history keeps them. A move is one record, so that no undo does only half.
    pub(super) fn records(&self) -> Vec<Record> {
        let moved: HashSet<_> =
            self.plan.values().filter_map(|change| self.simple_move_origin(change)).collect();
        (self.plan.iter())
            .filter(|(path, change)| change.has_effect() && !moved.contains(path))
            .map(|(path, change)| {
                let from = self.simple_move_origin(change);
                let before = self.plan[from.unwrap_or(path)].before.clone();
                Record {
                    from: from.cloned(),
                    ..Record::new(path.clone(), before, change.after.clone())
                }
            })
            .collect()
    }

    fn note_separated_hard_links(&mut self) {
        for (path, change) in &self.plan {
            let source = change.origin.as_ref().unwrap_or(path);
            let was_linked = self.plan[source]
                .metadata
                .as_ref()
                .is_some_and(|old| old.is_file() && os::has_hard_links(old));
            let is_rewritten =
                change.staged.is_some() && matches!(change.after, Some(Node::File(_)));
            if was_linked && is_rewritten && change.has_effect() {
                self.notes.push(format!(
                    "`{source}` was a hard link. It is now a file of its own, and its other names keep the old content."
                ));
            }
        }
    }

    fn update_reads(&self) {
        let changes = || self.plan.iter().filter(|(_, change)| change.has_effect());
        self.store.with_reads(|reads| {
            for (path, change) in changes().filter(|(_, change)| change.is_unseen) {
                let origin = change.origin.as_ref().unwrap_or(path);
                if change.after.as_ref().is_some_and(Node::is_folder) {
                    reads.moved_folder(origin, path);
                } else {
                    reads.moved(origin, path);
                }
            }
            for (path, change) in changes().filter(|(_, change)| !change.is_unseen) {
                // A patch needs no read, but it must not hide someone else's change from a later write.
                let was = file_version(change.before.as_ref());
                let missed = reads.get(path).zip(was).is_some_and(|(seen, was)| seen != was);
                match file_version(change.after.as_ref()) {
                    Some(_) if missed => {}
                    Some(version) => reads.set(path, version),
                    None => reads.forget(path),
                }
            }
        });
    }
}

/// Other programs take no lock, so check the file again just before replacing it.
fn check_unmodified(root: &Root, path: &RootPath, change: &Change) -> Result<()> {
    let Some(then) = &change.metadata else { return Ok(()) };
    match root.stat(&path.0)? {
        Some(now) if os::is_untouched(then, &now) => Ok(()),
        _ => Err(changed_meanwhile(path)),
    }
}
