//! The end of a transaction: the last checks, the commit, and the updates to the history and the
//! record of reads.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use cap_std::fs::Metadata;

use super::plan::{Change, Transaction};
use crate::fs::disk::{Node, Root, RootPath, file_version, modified, os};
use crate::fs::error::{
    Result, already_exists, cannot_write, changed_meanwhile, check_cancelled, quoted, refuse,
};
use crate::fs::store::commit::Operation;
use crate::fs::store::history::{Log, PathChange, Record, Step};

impl Transaction<'_> {
    /// Makes the planned changes as one step of `tool`, and returns what the model should know.
    pub(crate) fn commit(mut self, tool: &str) -> Result<Vec<String>> {
        let operations = self.finish_plan()?;
        let Some(log) = self.log.take().filter(|_| !operations.is_empty()) else {
            return self.run(operations);
        };
        let root = self.root;
        log.catch_up(root);
        let (records, lost) = self.keep_contents(log);
        let step =
            Step { agent: Some(self.agent.id), tool: tool.to_owned(), records, ..Step::default() };
        let pending = log.begin(step);
        let mut notes = self.run(operations).inspect_err(|_| drop(log.abort(root)))?;
        match pending.and_then(|pending| log.finish(root, &pending)) {
            Err(cause) => notes.push(format!("This change could not be recorded ({cause}), so undo_change cannot take it back.")),
            Ok(()) if lost.is_empty() => {}
            Ok(()) => notes.push(format!("The earlier content of {lost} could not be kept, so undo_change cannot bring it back.")),
        }
        Ok(notes)
    }

    /// Copies what the plan replaces, smallest first. Returns its records, and the paths that did
    /// not fit.
    pub(super) fn keep_contents(&self, log: &Log) -> (Vec<Record>, String) {
        let changes =
            self.plan.iter().filter(|(_, change)| change.has_effect()).map(|(path, change)| {
                let Change { before, after, origin, .. } = change;
                (
                    path.clone(),
                    PathChange {
                        before: before.clone(),
                        after: after.clone(),
                        from: origin.clone(),
                    },
                )
            });
        let records = Record::all(&changes.collect());
        let mut replaced: Vec<_> = records
            .iter()
            .filter_map(|record| Some((record.source(), record.replaced_file()?)))
            .collect();
        replaced.sort_by_key(|(_, file)| file.size);
        let mut room = log.budget.share();
        let mut keep = |path, file| {
            !self.cx.is_cancelled() && log.keep(file, &mut room, || self.open(path, file.size))
        };
        replaced.retain(|&(path, file)| !keep(path, file));
        // A running command may replace the new contents before any scan has seen them.
        for change in self.plan.values() {
            if let Some((staged, Node::File(file))) =
                change.staged.as_ref().zip(change.after.as_ref())
            {
                keep(staged, file);
            }
        }
        let lost = quoted(replaced.iter().map(|(path, _)| path));
        (records, lost)
    }

    /// Completes the plan, and gives its operations.
    pub(super) fn finish_plan(&mut self) -> Result<Vec<Operation>> {
        self.plan_folders()?;
        self.copy_across_mounts()?;
        let operations = self.operations()?;
        let moved: BTreeSet<_> = self
            .plan
            .values()
            .filter(|change| change.staged.is_none())
            .flat_map(|change| &change.origin)
            .collect();
        for path in operations
            .iter()
            .filter_map(Operation::replaced_path)
            .filter(|path| !moved.contains(path))
        {
            let change = &self.plan[path];
            let Some(metadata) = &change.metadata else { continue };
            if !change.overrides_read_only && self.root.is_read_only(path, metadata) {
                refuse!(
                    WRITE_ERROR,
                    "`{path}` is read-only. Ask the user whether it should be made writable."
                );
            }
        }
        Ok(operations)
    }

    /// Runs the operations, and returns the notes.
    pub(super) fn run(mut self, operations: Vec<Operation>) -> Result<Vec<String>> {
        let (root, plan) = (self.root, &self.plan);
        let check = |operation: &Operation| {
            operation
                .replaced_path()
                .map_or(Ok(()), |path| check_unmodified(root, path, &plan[path]))
        };
        operations.iter().try_for_each(check)?;
        check_cancelled(self.cx)?;

        let explain =
            |operation: &Operation, cause: io::Error| match (operation.path(), cause.kind()) {
                (path, ErrorKind::DirectoryNotEmpty) if plan[path].after.is_some() => {
                    already_exists(path)
                }
                (path, _) => cannot_write(path, cause),
            };
        // From here on the call runs to its end, cancelled or not.
        self.commit.run(operations, check, explain)?;

        self.note_separated_hard_links();
        self.update_reads();
        Ok(self.notes)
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
            if was_linked && is_rewritten && !self.root.is_mount_point(path) {
                self.notes.push(format!(
                    "`{source}` was a hard link. It is now a file of its own, and its other names keep the old content."
                ));
            }
        }
    }

    fn update_reads(&self) {
        let changes = || self.plan.iter().filter(|(_, change)| change.has_effect());
        let reads = &self.agent.reads;
        for (path, change) in changes().filter(|(_, change)| change.is_unseen) {
            let is_folder = change.after.as_ref().is_some_and(Node::is_folder);
            reads.moved(change.origin.as_ref().unwrap_or(path), path, is_folder);
        }
        for (path, change) in changes().filter(|(_, change)| !change.is_unseen) {
            // A patch needs no read, but it must not hide someone else's change from a later write.
            let (was, now) =
                (file_version(change.before.as_ref()), file_version(change.after.as_ref()));
            reads.set_if(path, now, |seen| {
                now.is_none() || seen.zip(was).is_none_or(|(seen, was)| seen == was)
            });
        }
    }
}

/// Other programs take no lock, so check the file again just before replacing it.
fn check_unmodified(root: &Root, path: &RootPath, change: &Change) -> Result<()> {
    let Some(then) = change.metadata.as_ref().filter(|then| !then.is_dir()) else { return Ok(()) };
    let stamp = |file: &Metadata| (os::file_id(file), file.len(), modified(file));
    match root.stat(&path.0)? {
        Some(now) if stamp(then) == stamp(&now) => Ok(()),
        _ => Err(changed_meanwhile(path)),
    }
}
