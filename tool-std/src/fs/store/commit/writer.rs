//! Writes one change to the disk.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Read};
use std::mem;
use std::path::Path;

use cap_std::fs::Dir;
use tool_core::ToolError;

use super::journal::{Id, Journal, Line, NAME, Outcome};
use super::operation::Operation;
use super::rollback::Rollback;
use crate::fs::disk::{Attributes, File, Hashing, Root, RootPath, os};
use crate::fs::error::{Result, cannot_write, error, extend, list, unchanged};

/// A change that is being written to the disk. Dropping it removes its temporary files and its
/// journal.
pub(crate) struct Commit<'a> {
    root: &'a Root,
    /// The root's folder in the state directory.
    state: Option<&'a Dir>,
    id: Id,
    /// `None` until the change first needs one.
    journal: Option<Journal<'a>>,
    /// Why the journal is missing or incomplete. A change of one operation can do without it.
    journal_error: Option<io::Error>,
    names_given: usize,
    temporaries: Vec<RootPath>,
    /// The folders that the journal names as holding temporary files.
    temp_folders: HashSet<RootPath>,
    has_operations_in_journal: bool,
}

impl<'a> Commit<'a> {
    pub(crate) fn new(root: &'a Root, state: Option<&'a Dir>) -> Self {
        Self {
            root,
            state,
            id: Id::random(),
            journal: None,
            journal_error: None,
            names_given: 0,
            temporaries: Vec::new(),
            temp_folders: HashSet::new(),
            has_operations_in_journal: false,
        }
    }

    /// A temporary name in `folder`.
    pub(crate) fn name_in(&mut self, folder: &RootPath) -> RootPath {
        self.names_given += 1;
        self.id.temporary(folder, self.names_given)
    }

    /// Writes `size` bytes of `content` to a temporary file that can be renamed to `target`.
    pub(crate) fn stage_file(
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

    pub(crate) fn stage_link(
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
            self.log(Journal::sync);
        }
        self.temporaries.push(temporary.clone());
        temporary
    }

    fn log(&mut self, write: impl FnOnce(&mut Journal<'a>) -> io::Result<()>) {
        if self.journal.is_none() && self.journal_error.is_none() {
            match Journal::create(&self.root.dir, self.state, &self.id) {
                Ok(journal) => self.journal = Some(journal),
                Err(error) => self.journal_error = Some(error),
            }
        }
        if let (Some(journal), None) = (&mut self.journal, &self.journal_error) {
            self.journal_error = write(journal).err();
        }
    }

    /// Takes all the `operations` or none.
    ///
    /// `check` can refuse an operation just before it is taken, and `explain` turns an operation's failure into
    /// an error.
    pub(crate) fn run(
        &mut self,
        mut operations: Vec<Operation>,
        check: impl Fn(&Operation) -> Result<()>,
        explain: impl Fn(&Operation, io::Error) -> ToolError,
    ) -> Result<()> {
        let root = self.root;
        if operations.len() <= 1 && operations.iter().all(Operation::is_atomic) {
            for operation in &operations {
                check(operation)?;
                operation.take_alone(root).map_err(|cause| unchanged(explain(operation, cause)))?;
                root.sync_folders(operation.folders());
            }
            return Ok(());
        }

        self.prepare(&mut operations).map_err(unchanged)?;
        for (index, operation) in operations.iter().enumerate() {
            let take = |()| operation.take(root).map_err(|cause| explain(operation, cause));
            if let Err(error) = check(operation).and_then(take) {
                return Err(self.roll_back(&operations[..=index], error));
            }
        }
        root.sync_folders(operations.iter().flat_map(Operation::folders));
        if let Some(Err(cause)) = self.journal.as_mut().map(|journal| journal.end(Outcome::New)) {
            return Err(self.roll_back(&operations, cannot_write(NAME, cause)));
        }
        Ok(())
    }

    /// Makes sure that every operation can be reversed, even after a power cut.
    fn prepare(&mut self, operations: &mut [Operation]) -> Result<()> {
        let root = self.root;
        let mut folder_lines = Vec::new();
        for operation in operations.iter() {
            if let Operation::Remove { old, .. } | Operation::Replace { old, .. } = operation {
                self.temporaries.push(old.clone());
                folder_lines.extend(
                    self.temp_folders.insert(old.parent()).then(|| Line::TempFolder(old.parent())),
                );
            }
        }
        self.log(|journal| journal.append(folder_lines).and_then(|()| journal.sync()));
        self.check_journal()?;

        // With a hard link to the old file as its backup, the path always exists.
        for operation in operations.iter_mut() {
            if let Operation::Replace { path, old, linked, .. } = operation {
                *linked = root.hard_link(path, old).is_ok();
            }
        }
        root.sync_folders(self.temp_folders.iter().cloned());

        let lines = operations.iter().map(Line::Step);
        self.log(|journal| journal.append(lines).and_then(|()| journal.sync()));
        self.has_operations_in_journal = true;
        self.check_journal().inspect_err(|_| self.end_as_old())
    }

    fn check_journal(&self) -> Result<()> {
        let Some(cause) = &self.journal_error else { return Ok(()) };
        match cause.kind() {
            ErrorKind::AlreadyExists => Err(error!(
                WRITE_ERROR,
                "`{NAME}`, in the root or the state directory, is the journal of another change, which is running or \
                 cannot be recovered. Change one file at a time, or ask the user to look at it."
            )),
            kind => Err(cannot_write(NAME, io::Error::new(kind, cause.to_string()))),
        }
    }

    /// Reverses `operations`, and adds to `error` how that went.
    fn roll_back(&mut self, operations: &[Operation], error: ToolError) -> ToolError {
        let rollback = Rollback::run(self.root, operations, true);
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
            let _best_effort = journal.end(Outcome::Old);
        }
    }
}

impl Drop for Commit<'_> {
    fn drop(&mut self) {
        // After a panic during the operations, the temporary files hold the earlier contents.
        if std::thread::panicking() && self.has_operations_in_journal {
            return;
        }
        let mut is_clean = true;
        for temporary in &self.temporaries {
            let removed = self.root.remove_file(temporary);
            is_clean &= removed.is_ok()
                || self.root.metadata(&temporary.0).is_ok_and(|left| left.is_none());
        }
        if self.has_operations_in_journal {
            self.root.sync_folders(mem::take(&mut self.temp_folders));
        }
        // If the journal stays, the next change finishes the cleanup.
        if let Some(journal) = self.journal.take().filter(|_| is_clean) {
            let _left_for_recovery = journal.remove();
        }
    }
}
