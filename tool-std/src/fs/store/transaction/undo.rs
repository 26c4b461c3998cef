//! Undoes a call in the history, or its change to one path.
//!
//! With a state directory, an undo is recorded as a call too, and a redo takes that back. What an
//! undo discards may be the only copy: a file saved while a command ran, or one that it moved in.

use std::io;
use std::ops::Bound;

use tool_core::ToolError;

use super::Transaction;
use crate::fs::error::{Result, advise_read, already_exists, error, list, refuse};
use crate::fs::store::history::{Call, CallId, History, Record};
use crate::fs::store::node::file_version;
use crate::fs::store::{File, LastLink, Node, RootPath, Version};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::fs) enum Direction {
    Undo,
    Redo,
}

pub(in crate::fs) struct Undone {
    /// The tool whose call it was.
    pub(in crate::fs) tool: String,
    pub(in crate::fs) paths: Vec<Reverted>,
    pub(in crate::fs) notes: Vec<String>,
}

/// A move that is taken back restores one path and removes another.
pub(in crate::fs) struct Reverted {
    pub(in crate::fs) restored: Option<RootPath>,
    pub(in crate::fs) removed: Option<RootPath>,
    pub(in crate::fs) version: Option<Version>,
}

impl Transaction<'_> {
    /// Takes back the last change to `asked`, or else this agent's last call as a whole.
    pub(in crate::fs) fn undo(
        mut self,
        asked: Option<&str>,
        direction: Direction,
    ) -> Result<Undone> {
        let mut history = self.store.history();
        if !history.is_kept() {
            refuse!(
                NOT_FOUND,
                "No history is kept here, so there is nothing to undo. Make the opposite change instead."
            );
        }
        let (id, mut call, mut records) = self.choose(&history, asked, direction)?;
        check_kept(&records)?;
        for record in &mut records {
            self.check_may_change(&record.path, &record.path.0)?;
            self.unlocked.unlock(record);
        }
        for record in &records {
            self.plan_reversal(&history, id, record, call.agent)?;
        }
        let staying = self.keep_folders_in_use(&records, asked.is_some())?;
        let steps = self.finish_plan()?;
        // A redo is to bring back the modes from before the unlocking.
        for (folder, mode) in &self.unlocked.modes {
            if let Some(change) = self.plan.get_mut(folder).filter(|_| !staying.contains(folder)) {
                change.before = Some(Node::Folder(Some(*mode)));
            }
        }
        let reversal = self.store.can_redo().then(|| {
            let reversal = Call::new(self.store.agent, &call.tool, self.records());
            self.draft(&history, Call { is_undo: !call.is_undo, ..reversal })
        });
        self.run(steps)?;
        self.unlocked.modes.retain(|(folder, _)| staying.contains(folder));

        // Once the file is gone, the folders that were created for it are not worth an undo of
        // their own.
        if call.records.iter().all(Record::only_made_a_folder) {
            call.records.clear();
        }
        let tool = call.tool.clone();
        if let Err(error) = history.update(id, call) {
            tracing::warn!(%error, "cannot take an undone change out of the history");
        }
        self.notes.extend(reversal.and_then(|draft| history.push(draft)));
        let undone = records.into_iter().filter(|record| !staying.contains(&record.path));
        let paths = undone.map(|record| Reverted {
            restored: record.before.is_some().then(|| record.source().clone()),
            version: file_version(record.before.as_ref()),
            removed: (record.before.is_none() || record.from.is_some()).then_some(record.path),
        });
        Ok(Undone { tool, paths: paths.collect(), notes: self.notes })
    }

    /// The call to undo, without the records to take back, and those records.
    fn choose(
        &mut self,
        history: &History,
        asked: Option<&str>,
        direction: Direction,
    ) -> Result<(CallId, Call, Vec<Record>)> {
        let (wants_undo, noun, verb) = match direction {
            Direction::Undo => (false, "change", "undo"),
            Direction::Redo => (true, "undone change", "redo"),
        };
        let Some(asked) = asked else {
            let found =
                history.last(wants_undo, |call| (call.agent == self.store.agent).then_some(()));
            let Some((id, mut call, ())) = found.map_err(cannot_read_history)? else {
                refuse!(
                    NOT_FOUND,
                    "No {noun} of yours is on record, so there is nothing to {verb}."
                );
            };
            let records = std::mem::take(&mut call.records);
            return Ok((id, call, records));
        };
        // Through a link, the last change is the link's own or its target's, whichever is later.
        let named = self.resolve(asked, LastLink::Keep)?;
        let target = self.resolve(asked, LastLink::Follow).ok();
        let found = history.last(wants_undo, |call| {
            let position = |path| call.records.iter().position(|record| record.touches(path));
            position(&named).or_else(|| position(target.as_ref()?))
        });
        let Some((id, mut call, index)) = found.map_err(cannot_read_history)? else {
            refuse!(
                NOT_FOUND,
                "No {noun} to `{named}` by these tools is on record, so there is nothing to {verb}."
            );
        };
        let record = call.records.remove(index);
        Ok((id, call, vec![record]))
    }

    fn plan_reversal(
        &mut self,
        history: &History,
        id: CallId,
        record: &Record,
        agent: u64,
    ) -> Result<()> {
        let (path, source) = (&record.path, record.source());
        self.check_reachable(path)?;
        self.check_unchanged_since(record)?;
        let current = self.get(path)?;
        if let Some(version) = file_version(current.as_ref()).filter(|_| agent != self.store.agent)
        {
            self.check_read(path, version, None).map_err(advise_read)?;
        }
        let left_mode = record.after.as_ref().and_then(Node::mode);
        self.change(path)?.overrides_read_only = current.as_ref().and_then(Node::mode) == left_mode;

        if source != path {
            self.check_reachable(source)?;
            if self.get(source)?.is_some() {
                return Err(already_exists(source));
            }
            self.rename(path, source)?;
            if record.before == record.after {
                self.change(source)?.is_unseen = true;
                return Ok(());
            }
        }
        match record.before.clone() {
            None => self.remove(source),
            Some(Node::Link(target)) => self.copy_link(source, target),
            Some(folder @ Node::Folder(_)) => {
                self.change(source)?.after = Some(folder);
                Ok(())
            }
            Some(Node::File(mut old)) => {
                // A file keeps its present attributes unless the change was to them.
                if let (Some(Node::File(left)), Some(Node::File(now))) = (&record.after, current)
                    && left.attributes == old.attributes
                {
                    old.attributes = now.attributes;
                }
                self.restore(history, id, record, &old)
            }
        }
    }

    fn restore(
        &mut self,
        history: &History,
        id: CallId,
        record: &Record,
        old: &File,
    ) -> Result<()> {
        let source = record.source();
        let Some(offset) = record.kept_at else {
            // Only the attributes changed, so the content is the file's own.
            let (content, _) = self.root.open_file(&record.path)?;
            return self.stage_file(source, content, old.size, &old.attributes).map(drop);
        };
        let content = history.content(id, offset).map_err(cannot_read_history)?;
        if self.stage_file(source, content, old.size, &old.attributes)? != old.version {
            refuse!(
                READ_ERROR,
                "The kept content of `{source}` is damaged, so it is not put back. Nothing was changed."
            );
        }
        Ok(())
    }

    /// Refuses to overwrite a later change.
    fn check_unchanged_since(&mut self, record: &Record) -> Result<()> {
        let change = self.change(&record.path)?;
        let (left, now) = (record.after.as_ref(), change.before.as_ref());
        let has_same_content = match (left, now) {
            (Some(Node::File(left)), Some(Node::File(now))) => {
                let unread = change.metadata.as_ref().map(Version::of_metadata);
                left.version == now.version || Some(left.version) == unread
            }
            (Some(Node::Folder(_)), Some(Node::Folder(_))) => true,
            _ => left == now,
        };
        let [old_mode, left_mode, mode] =
            [record.before.as_ref(), left, now].map(|node| node?.mode());
        let would_reset_mode = old_mode.is_some() && old_mode != left_mode && mode != left_mode;
        if !has_same_content || would_reset_mode {
            refuse!(
                STALE_READ,
                "`{}` has changed since, and an undo would lose that. Nothing was changed. Read it and edit it instead; \
                 other files can be undone one at a time, with `path`.",
                record.path
            );
        }
        Ok(())
    }

    /// Refuses a recorded path that may no longer be changed, or that a link now leads elsewhere.
    fn check_reachable(&mut self, path: &RootPath) -> Result<()> {
        self.check_may_change(path, &path.0)?;
        for folder in self.root.folders(path).collect::<Vec<_>>().iter().rev() {
            let is_link = |node: &Option<Node>| matches!(node, Some(Node::Link(_)));
            let change = self.change(folder)?;
            if is_link(&change.before) && !change.has_effect() {
                refuse!(
                    STALE_READ,
                    "`{folder}` has become a link since `{path}` was changed, so that change cannot be undone."
                );
            }
        }
        Ok(())
    }

    /// Leaves in place, and returns, the folders that the call made and that now hold something else.
    fn keep_folders_in_use(&mut self, records: &[Record], is_named: bool) -> Result<Vec<RootPath>> {
        let mut staying = Vec::new();
        for Record { path, .. } in records.iter().rev().filter(|record| record.only_made_a_folder())
        {
            let is_leaving = |child: &RootPath| {
                self.plan.get(child).is_some_and(|change| change.after.is_none())
            };
            let below = self.plan.range::<RootPath, _>((Bound::Excluded(path), Bound::Unbounded));
            let is_empty =
                self.root.children(path).is_ok_and(|children| children.iter().all(is_leaving))
                    && below
                        .take_while(|(child, _)| child.0.starts_with(&path.0))
                        .all(|(child, _)| is_leaving(child));
            if !is_empty && !is_named {
                let change = self.change(path)?;
                change.after.clone_from(&change.before);
                staying.push(path.clone());
            }
        }
        if !staying.is_empty() {
            let folders = list(staying.iter().rev().map(|folder| format!("`{folder}`")), ", ");
            self.notes
                .push(format!("These new directories hold other files, and stay: {folders}."));
        }
        Ok(staying)
    }
}

fn check_kept(records: &[Record]) -> Result<()> {
    let lost: Vec<_> = records.iter().filter(|record| record.is_lost()).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let paths = list(lost.iter().map(|record| format!("`{}`", record.source())), ", ");
    let advice = if lost.len() < records.len() {
        " The other files can be, one at a time, with `path`."
    } else {
        ""
    };
    refuse!(
        TOO_LARGE,
        "The earlier content of {paths} was not kept, so this change cannot be undone.{advice}"
    )
}

fn cannot_read_history(cause: io::Error) -> ToolError {
    error!(READ_ERROR, "Cannot read the undo history: {cause}. Make the opposite change instead.")
        .with_original(cause)
}
