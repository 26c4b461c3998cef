//! Takes back the records of a step. That is a step too, which a redo takes back in turn.
//!
//! A file that was moved in from an ignored folder or from outside is kept: under a new name it
//! stays, and over an old one it becomes `NAME.step-N`. Telling it from a new file takes creation
//! times, so one from another disk is removed, and the result says how to get it back.

use std::collections::BTreeSet;

use super::choose::{UndoRequest, cannot_read_history, with_earlier_steps};
use super::plan::Transaction;
use crate::fs::disk::{File, Node, RootPath, file_version, os};
use crate::fs::error::{Result, advise_read, error, extend, quoted, refuse};
use crate::fs::store::history::{Log, Record, Step};

const LEAVE_OUT: &str =
    "Nothing was changed. To undo the rest of the step, give that path in `except`.";

pub(crate) struct Undone {
    pub(crate) step: u64,
    /// The tool whose call it was.
    pub(crate) tool: String,
    pub(crate) is_redo: bool,
    /// What was taken back.
    pub(crate) records: Vec<Record>,
    pub(crate) notes: Vec<String>,
}

impl Transaction<'_> {
    pub(crate) fn undo(mut self, request: &UndoRequest) -> Result<Undone> {
        let Some(log) = self.log.take() else {
            refuse!(
                NOT_FOUND,
                "No history is kept here, so there is nothing to undo. Make the opposite change instead."
            );
        };
        log.catch_up(self.root);
        let (mut number, root, agent) = (u64::MAX, self.root, self.agent.id);
        self.revert(log, request, &mut number).map_err(|error| {
            let _done_again_next_time = log.abort(root);
            with_earlier_steps(error, log, agent, number)
        })
    }

    fn revert(mut self, log: &mut Log, request: &UndoRequest, number: &mut u64) -> Result<Undone> {
        let (mut step, reverts) = self.choose(log, request, number)?;
        self.set_moved_in_files_aside(&mut step, *number);
        let unkept = step.records.iter().filter(|record| log.lacks_content_for(record));
        let lost = quoted(unkept.map(Record::source));
        if !lost.is_empty() {
            refuse!(TOO_LARGE, "The earlier content of {lost} was not kept. {LEAVE_OUT}");
        }
        self.open_folders(log, &step.records)?;
        // An agent that is handed a path must have seen what another has done to it meanwhile.
        let must_have_read = request.step.is_none()
            && !step.is_by(self.agent.id)
            && *number >= self.agent.first_step;

        // All leave their places before any comes back, so paths may have been traded in any way.
        for record in step.records.iter().filter(|record| record.after.is_some()) {
            self.vacate(record, must_have_read)?;
        }
        for record in step.records.iter().filter(|record| record.before.is_some()) {
            self.put_back(log, record)?;
        }
        let is_discarded = |Record { from, before, after, .. }: &Record| {
            let new = file_version(after.as_ref());
            from.is_none() && new.is_some() && new != file_version(before.as_ref())
        };
        if step.started.is_some() && step.records.iter().any(is_discarded) {
            self.notes
                .push("`redo` brings back what the command wrote, or moved in from /tmp.".into());
        }
        self.keep_folders_in_use(&mut step.records)?;
        let operations = self.finish_plan()?;
        let (records, lost) = self.keep_contents(log);
        if !lost.is_empty() {
            refuse!(
                TOO_LARGE,
                "The content of {lost} cannot be kept, so this undo could not be redone. {LEAVE_OUT}"
            );
        }
        let (agent, tool) = (Some(self.agent.id), step.tool.clone());
        let reversal = Step {
            agent,
            tool,
            is_undo: !step.is_undo,
            reverts: Some(reverts),
            records,
            ..Step::default()
        };
        let pending = log.begin(reversal).map_err(|cause| {
            error!(WRITE_ERROR, "Cannot write to the undo history: {cause}. Nothing was changed. Free some space and try again.")
        })?;
        let root = self.root;
        let mut notes = self.run(operations)?;
        notes.extend(
            log.finish(root, &pending)
                .err()
                .map(|cause| format!("The undo is not fully recorded: {cause}.")),
        );
        let Step { tool, is_undo, records, .. } = step;
        Ok(Undone { step: *number, tool, is_redo: is_undo, records, notes })
    }

    /// Nobody knows where such a file came from, so it moves to a new name and is not discarded.
    fn set_moved_in_files_aside(&mut self, step: &mut Step, number: u64) {
        let (moved_in, mut moves) = (BTreeSet::from_iter(&step.moved_in), Vec::new());
        for Record { path, after, .. } in &mut step.records {
            if let Some(file) = after.take_if(|_| moved_in.contains(path)) {
                let from = Some(RootPath(path.0.with_added_extension(format!("step-{number}"))));
                let (before, after) = (Some(file.clone()), Some(file));
                moves.push(Record { path: path.clone(), from, before, after });
            }
        }
        if !moves.is_empty() {
            self.notes.push(format!(
                "What the step moved in from an ignored folder or from outside may be the only copy, and is kept as {}.",
                quoted(moves.iter().map(Record::source))
            ));
        }
        step.records.retain(|record| record.before.is_some() || record.after.is_some());
        step.records.append(&mut moves);
    }

    /// Checks that the paths may be changed, and gets past the modes that a command has left on them.
    fn open_folders(&mut self, log: &Log, records: &[Record]) -> Result<()> {
        let mut folders = BTreeSet::new();
        for record in records {
            let checked: Vec<_> =
                record.paths().map(|path| self.check_may_change(path, &path.0)).collect();
            // What is protected in both places has only gone along with its folder.
            let went_along = record.from.is_some()
                && record.replaced_file().is_none()
                && checked.iter().all(Result::is_err)
                && record.paths().all(|path| self.root.is_writable(path));
            if !went_along && !record.keeps_folder() {
                checked.into_iter().collect::<Result<()>>().map_err(|error| {
                    extend(error, &format!("The step changed `{}`. {LEAVE_OUT}", record.path))
                })?;
            }
            let above = |path| self.root.folders(path).chain([self.root.top_of(path)]);
            folders.extend(record.paths().flat_map(above));
            folders.extend(record.from.is_none().then(|| record.path.clone()));
        }
        for folder in &folders {
            if let Ok(Some(metadata)) = self.root.real_metadata(folder) {
                log.unlocked.open_folder(self.root, folder, &metadata, os::CHANGE);
            }
        }
        self.unlocked = Some(log.unlocked.clone());
        Ok(())
    }

    /// Plans to take away what the record left at its path, if that has not changed since.
    fn vacate(&mut self, record: &Record, must_have_read: bool) -> Result<()> {
        let path = &record.path;
        self.check_no_link_above(path)?;
        let change = self.change(path)?;
        let (left, now) = (record.after.as_ref(), change.before.as_ref());
        let has_same_content = (left.zip(now).zip(change.metadata.as_ref()))
            .is_some_and(|((left, now), metadata)| left.has_content_of(now, metadata));
        let [old_mode, left_mode, mode] =
            [record.before.as_ref(), left, now].map(|node| node?.mode());
        let would_reset_mode = left_mode.is_some()
            && old_mode.is_some_and(|old| Some(old) != left_mode)
            && mode != left_mode;
        if now.is_none() {
            refuse!(
                STALE_READ,
                "`{path}` has been removed or moved since. Undo that first. {LEAVE_OUT}"
            );
        } else if !has_same_content || would_reset_mode {
            refuse!(
                STALE_READ,
                "`{path}` has changed since, and an undo would lose that. {LEAVE_OUT}"
            );
        }
        let version = file_version(now);
        change.after = None;
        change.is_moved_away = record.from.is_some();
        change.overrides_read_only = mode == left_mode;
        match version.filter(|_| must_have_read) {
            Some(version) => self.check_read(path, version, None).map_err(advise_read),
            None => Ok(()),
        }
    }

    /// Plans to put what the record found back where it was.
    fn put_back(&mut self, log: &Log, record: &Record) -> Result<()> {
        let (path, source) = (&record.path, record.source());
        self.check_no_link_above(source)?;
        let now = record.after.as_ref().and_then(|_| self.plan[path].before.clone());
        let change = self.change(source)?;
        match (&change.after, &record.before, &record.from) {
            (None, ..) => {}
            (Some(Node::Folder(_)), Some(Node::Folder(_)), None) => return Ok(()),
            (Some(_), _, Some(_)) => refuse!(
                ALREADY_EXISTS,
                "`{path}` cannot move back, since `{source}` is taken. {LEAVE_OUT}"
            ),
            (Some(_), ..) => refuse!(
                STALE_READ,
                "`{source}` has been created again since, and an undo would lose that. {LEAVE_OUT}"
            ),
        }
        change.after.clone_from(&now);
        change.origin = record.from.as_ref().map(|_| path.clone());
        change.is_unseen = record.from.is_some() && record.replaced_file().is_none();
        match (record.before.clone(), now) {
            (Some(Node::Folder(_)), _) if record.from.is_some() => Ok(()),
            (Some(Node::Link(old)), Some(Node::Link(now))) if old == now => Ok(()),
            (Some(Node::Link(old)), _) => self.copy_link(source, old),
            (Some(Node::File(mut old)), now) => {
                let now = now.as_ref().and_then(Node::as_file);
                // A file keeps its present attributes unless the change was to them.
                if let Some((left, now)) = record.after.as_ref().and_then(Node::as_file).zip(now)
                    && left.attributes == old.attributes
                {
                    old.attributes = now.attributes.clone();
                }
                self.restore_file(log, record, &old, now)
            }
            (folder, _) => {
                change.after = folder;
                Ok(())
            }
        }
    }

    fn restore_file(
        &mut self,
        log: &Log,
        record: &Record,
        old: &File,
        now: Option<&File>,
    ) -> Result<()> {
        let source = record.source();
        if let Some(now) = now.filter(|_| record.replaced_file().is_none()) {
            let attributes = now.attributes.with_mode(old.attributes.mode());
            // A mode that is set in place would also be set on the file's other names.
            let is_shared =
                self.plan[&record.path].metadata.as_ref().is_some_and(os::has_hard_links);
            if attributes == old.attributes && (attributes == now.attributes || !is_shared) {
                // A move or a mode needs no copy, however large the file is.
                self.change(source)?.after = Some(Node::File(File { attributes, ..now.clone() }));
                return Ok(());
            }
            let content = log.unlocked.open_file(self.root, &record.path);
            let content = content
                .ok_or_else(|| error!(READ_ERROR, "Cannot read `{}`. {LEAVE_OUT}", record.path))?;
            return self.stage_file(source, content, old.size, &old.attributes).map(drop);
        }
        let content = log.objects.read(old.version).map_err(cannot_read_history)?;
        if self.stage_file(source, content, old.size, &old.attributes)? != old.version {
            refuse!(READ_ERROR, "The kept content of `{source}` is damaged. {LEAVE_OUT}");
        }
        Ok(())
    }

    /// Refuses a recorded path that a link now leads elsewhere.
    fn check_no_link_above(&mut self, path: &RootPath) -> Result<()> {
        for folder in self.root.folders(path).collect::<Vec<_>>().iter().rev() {
            let change = self.change(folder)?;
            if matches!(change.before, Some(Node::Link(_))) && !change.has_effect() {
                refuse!(
                    STALE_READ,
                    "`{folder}` has become a link since `{path}` was changed. {LEAVE_OUT}"
                );
            }
        }
        Ok(())
    }

    /// Leaves in place the folders that the step made and that now hold something else.
    fn keep_folders_in_use(&mut self, records: &mut Vec<Record>) -> Result<()> {
        let mut staying = BTreeSet::new();
        for Record { path, .. } in records.iter().rev().filter(|record| record.only_made_a_folder())
        {
            if self.plan[path].after.is_none() && !self.will_be_empty(path) {
                let change = self.change(path)?;
                change.after.clone_from(&change.before);
                staying.insert(path.clone());
            }
        }
        if !staying.is_empty() {
            self.notes.push(format!(
                "These new directories hold other files, and stay: {}.",
                quoted(&staying)
            ));
        }
        records.retain(|record| !staying.contains(&record.path));
        Ok(())
    }
}
