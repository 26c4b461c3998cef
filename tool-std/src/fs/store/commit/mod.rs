//! The commit, which applies a change completely or not at all, even across a crash.
//!
//! 1. Each new content is written and synced under a temporary name, where nearly all failures
//!    happen.
//! 2. The steps are written to the journal.
//! 3. The steps are taken. What they replace or remove stays under a temporary name.
//! 4. The journal gets its last line, which is the point of no return.
//! 5. The temporary files and the journal are removed.
//!
//! A change of one step is atomic already. Its journal only says where the temporary file is.

mod disk;
mod journal;
mod recovery;
mod rollback;
mod step;

use std::collections::HashSet;
use std::io::{self, ErrorKind, Read};
use std::mem;
use std::path::Path;

use tool_core::ToolError;

use self::journal::{Id, Journal, Line, NAME, Outcome};
pub(super) use self::recovery::{is_journal, recover};
use self::rollback::Rollback;
pub(super) use self::step::Step;
use super::os::{self, Attributes};
use super::root::Root;
use super::version::Hashing;
use super::{File, RootPath};
use crate::fs::error::{Result, cannot_write, error, extend, list, unchanged};

/// A change that is being written to the disk. Dropping it removes its temporary files and its
/// journal.
pub(super) struct Commit<'a> {
    root: &'a Root,
    id: Id,
    /// `None` until the change first needs one.
    journal: Option<Journal>,
    /// Why the journal is missing or incomplete. A change of one step can do without it.
    journal_error: Option<io::Error>,
    names_given: usize,
    temporaries: Vec<RootPath>,
    /// The folders that the journal names as holding temporary files.
    temp_folders: HashSet<RootPath>,
    /// The folders to remove at the end, if they are empty.
    to_prune: Vec<RootPath>,
    has_steps_in_journal: bool,
}

impl<'a> Commit<'a> {
    pub(super) fn new(root: &'a Root) -> Self {
        Self {
            root,
            id: Id::random(),
            journal: None,
            journal_error: None,
            names_given: 0,
            temporaries: Vec::new(),
            temp_folders: HashSet::new(),
            to_prune: Vec::new(),
            has_steps_in_journal: false,
        }
    }

    /// A temporary name in `folder`.
    pub(super) fn name_in(&mut self, folder: &RootPath) -> RootPath {
        self.names_given += 1;
        self.id.temporary(folder, self.names_given)
    }

    /// Writes `size` bytes of `content` to a temporary file that can be renamed to `target`.
    pub(super) fn stage_file(
        &mut self,
        target: &RootPath,
        content: impl Read,
        size: u64,
        attributes: &Attributes,
    ) -> io::Result<(RootPath, File)> {
        os::check_size_limit(size)?;
        let temporary = self.temporary_for(target);
        let (dir, inside) = self.root.locate(&temporary.0);
        let mut file = dir.open_with(inside, &attributes.create_options())?.into_std();
        let version = Hashing::new(content.take(size)).copy_to(&mut file)?;
        attributes.apply_to(&file)?;
        file.sync_all()?;
        let attributes = Attributes::of(&file).unwrap_or_else(|_| attributes.clone());
        Ok((temporary, File { size, version, attributes }))
    }

    pub(super) fn stage_link(
        &mut self,
        target: &RootPath,
        leads_to: &Path,
    ) -> io::Result<RootPath> {
        let temporary = self.temporary_for(target);
        let (dir, inside) = self.root.locate(&temporary.0);
        os::symlink(dir, leads_to, inside)?;
        Ok(temporary)
    }

    /// A temporary name in the nearest existing folder above `target`. Missing folders are created
    /// only after everything is written.
    fn temporary_for(&mut self, target: &RootPath) -> RootPath {
        let folder = self.root.existing_parent(target);
        let temporary = self.name_in(&folder);
        let is_new_folder = self.temp_folders.insert(folder.clone());
        if is_new_folder {
            self.log(|journal| journal.append([Line::TempFolder(folder)]));
        }
        // A single edit does not sync the journal. At worst, a power cut leaves one temporary file
        // behind.
        if self.temporaries.len() == 1 || (is_new_folder && !self.temporaries.is_empty()) {
            let root = self.root;
            self.log(|journal| journal.sync(root));
        }
        self.temporaries.push(temporary.clone());
        temporary
    }

    fn log(&mut self, write: impl FnOnce(&mut Journal) -> io::Result<()>) {
        if self.journal.is_none() && self.journal_error.is_none() {
            match Journal::create(self.root, &self.id) {
                Ok(journal) => self.journal = Some(journal),
                Err(error) => self.journal_error = Some(error),
            }
        }
        if let (Some(journal), None) = (&mut self.journal, &self.journal_error) {
            self.journal_error = write(journal).err();
        }
    }

    /// Takes all the `steps` or none, and then removes those of `to_prune` that are empty.
    ///
    /// `check` can refuse a step just before it is taken, and `explain` turns a step's failure into
    /// an error.
    pub(super) fn run(
        &mut self,
        mut steps: Vec<Step>,
        to_prune: Vec<RootPath>,
        check: impl Fn(&Step) -> Result<()>,
        explain: impl Fn(&Step, io::Error) -> ToolError,
    ) -> Result<()> {
        let root = self.root;
        if steps.len() <= 1 && to_prune.is_empty() {
            for step in &steps {
                check(step)?;
                step.take_alone(root).map_err(|cause| unchanged(explain(step, cause)))?;
                root.sync_folders(step.folders());
            }
            return Ok(());
        }

        self.prepare(&mut steps, &to_prune).map_err(unchanged)?;
        for (index, step) in steps.iter().enumerate() {
            let take = |()| step.take(root).map_err(|cause| explain(step, cause));
            if let Err(error) = check(step).and_then(take) {
                return Err(self.roll_back(&steps[..=index], error));
            }
        }
        root.sync_folders(steps.iter().flat_map(Step::folders));
        if let Some(Err(cause)) =
            self.journal.as_mut().map(|journal| journal.end(root, Outcome::New))
        {
            return Err(self.roll_back(&steps, cannot_write(NAME, cause)));
        }
        self.to_prune = to_prune;
        Ok(())
    }

    /// Makes sure that every step can be reversed, even after a power cut.
    fn prepare(&mut self, steps: &mut [Step], to_prune: &[RootPath]) -> Result<()> {
        let root = self.root;
        let mut folder_lines = Vec::new();
        for step in steps.iter() {
            if let Step::Remove { old, .. } | Step::Replace { old, .. } = step {
                self.temporaries.push(old.clone());
                folder_lines.extend(
                    self.temp_folders.insert(old.parent()).then(|| Line::TempFolder(old.parent())),
                );
            }
        }
        self.log(|journal| journal.append(folder_lines).and_then(|()| journal.sync(root)));
        self.check_journal()?;

        // With a hard link to the old file as its backup, the path always exists.
        for step in steps.iter_mut() {
            if let Step::Replace { path, old, linked, .. } = step {
                *linked = root.hard_link(path, old).is_ok();
            }
        }
        root.sync_folders(self.temp_folders.iter().cloned());

        let lines = steps.iter().map(Line::Step).chain(to_prune.iter().cloned().map(Line::Prune));
        self.log(|journal| journal.append(lines).and_then(|()| journal.sync(root)));
        self.has_steps_in_journal = self.journal.is_some();
        self.check_journal().inspect_err(|_| self.end_as_old())
    }

    fn check_journal(&mut self) -> Result<()> {
        let Some(cause) = &self.journal_error else { return Ok(()) };
        match cause.kind() {
            // A read-only root can still have writable folders.
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
                if self.journal.is_none() =>
            {
                tracing::warn!(%cause, "cannot write a journal, so a crash could split this change");
                Ok(())
            }
            ErrorKind::AlreadyExists => Err(error!(
                WRITE_ERROR,
                "`{NAME}` in the root is the journal of another change, which is running or cannot be recovered. Change \
                 one file at a time, or ask the user to look at it."
            )),
            kind => Err(cannot_write(NAME, io::Error::new(kind, cause.to_string()))),
        }
    }

    /// Reverses `steps`, and adds to `error` how that went.
    fn roll_back(&mut self, steps: &[Step], error: ToolError) -> ToolError {
        let rollback = Rollback::run(self.root, steps, true);
        if let Some(failure) = rollback.failure {
            // The journal and the earlier contents stay for the next attempt.
            (self.journal, self.temporaries) = (None, Vec::new());
            let advice = "The next change or start of these tools tries again";
            return extend(error, &format!("The change is half made, since {failure}. {advice}."));
        }
        self.end_as_old();
        if rollback.conflicts.is_empty() {
            return unchanged(error);
        }
        extend(
            error,
            &format!("The change is taken back. {}", list(rollback.conflicts.into_iter(), " ")),
        )
    }

    fn end_as_old(&mut self) {
        if let Some(journal) = &mut self.journal {
            let _best_effort = journal.end(self.root, Outcome::Old);
        }
    }
}

impl Drop for Commit<'_> {
    fn drop(&mut self) {
        // After a panic during the steps, the temporary files hold the earlier contents.
        if std::thread::panicking() && self.has_steps_in_journal {
            return;
        }
        let mut is_clean = true;
        for temporary in &self.temporaries {
            let removed = self.root.remove_file(temporary);
            is_clean &= removed.is_ok()
                || self.root.metadata(&temporary.0).is_ok_and(|left| left.is_none());
        }
        for folder in &self.to_prune {
            self.root.prune(folder);
        }
        if self.has_steps_in_journal {
            let (temp_folders, pruned) =
                (mem::take(&mut self.temp_folders), mem::take(&mut self.to_prune));
            self.root.sync_folders(temp_folders.into_iter().chain(pruned));
        }
        // If the journal stays, the next change finishes the cleanup.
        if let Some(journal) = self.journal.take().filter(|_| is_clean) {
            let _left_for_recovery = journal.remove(self.root);
        }
    }
}
