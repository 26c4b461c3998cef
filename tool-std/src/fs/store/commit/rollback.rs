//! Reversing the operations of a commit, after a failure or a crash.
//!
//! Reversing an operation that was never taken, or was reversed before, does nothing. So a rollback can
//! itself be cut short and start again.

use std::io::{self, ErrorKind};

use cap_std::fs::Metadata;

use super::operation::{Operation, PRIVATE, SHARED};
use crate::fs::disk::{Node, Root, RootPath, Version, os};

pub(super) struct Rollback<'a> {
    root: &'a Root,
    /// Whether these tools are known to have written the operations. Untrusted operations may do only what a
    /// patch could.
    trusted: bool,
    /// A sentence about each path that someone has changed since its operation.
    pub(super) conflicts: Vec<String>,
    /// The path at which the rollback had to stop, with the cause.
    pub(super) failure: Option<String>,
}

impl<'a> Rollback<'a> {
    pub(super) fn run(root: &'a Root, operations: &[Operation], trusted: bool) -> Self {
        let mut rollback = Self { root, trusted, conflicts: Vec::new(), failure: None };
        for operation in operations.iter().rev() {
            // The operations before may need this one's name, so a failure ends the attempt.
            if let Err(cause) = rollback.reverse(operation) {
                rollback.failure =
                    Some(format!("`{}` cannot be put back: {cause}", operation.path()));
                break;
            }
        }
        root.sync_folders(operations.iter().flat_map(Operation::folders));
        rollback
    }

    fn reverse(&mut self, operation: &Operation) -> io::Result<()> {
        let path = operation.path();
        let found = self.root.real_metadata(path)?;
        match operation {
            Operation::Remove { old, .. } | Operation::Replace { old, .. }
                if !self.is_set_aside(old)? && self.is_still_taken(operation, found.as_ref()) =>
            {
                self.conflicts.push(format!(
                    "`{path}` cannot be put back, since someone has removed its temporary file."
                ));
                Ok(())
            }
            Operation::Remove { old, .. } => self.put_back(old, path),
            Operation::MakeFolder { .. } if found.as_ref().is_some_and(Metadata::is_dir) => {
                match self.root.remove_folder(path) {
                    Err(cause) if cause.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
                    removed => removed,
                }
            }
            Operation::Move { from, stamp, .. } => {
                self.rename_back(from, path, |rollback, moved| {
                    (rollback.trusted || !moved.is_dir()) && Version::of_metadata(moved) == *stamp
                })
            }
            Operation::RemoveFolder { mode, .. } => self.recreate_folder(path, *mode),
            Operation::Create { new, version, .. } => {
                self.rename_back(new, path, |rollback, created| {
                    rollback.is_as_written(path, created, *version)
                })
            }
            Operation::Replace { new, version, old, linked, .. } => {
                let is_taken = self.root.real_metadata(new)?.is_none();
                match found {
                    _ if !self.is_set_aside(old)? || (*linked && !is_taken) => Ok(()),
                    _ if !is_taken => self.put_back(old, path),
                    Some(found) if self.is_as_written(path, &found, *version) => {
                        self.root.rename(old, path)
                    }
                    _ => self.keep_beside(old, path),
                }
            }
            Operation::Place { old, inode, .. }
                if self.trusted
                    && found
                        .as_ref()
                        .is_some_and(|found| os::file_id(found).unzip().1 == *inode) =>
            {
                self.rename_back(old, path, |_, _| true)
            }
            Operation::Overwrite { new, old, .. } if self.trusted => {
                self.write_back(path, new, old)
            }
            Operation::SetMode { from, to, .. }
                if self.trusted
                    && found
                        .is_some_and(|found| !found.is_symlink() && os::mode(&found) == *to) =>
            {
                self.root.set_mode(path, *from)
            }
            _ => Ok(()),
        }
    }

    /// Whether the path is as a removal or a replacement leaves it.
    fn is_still_taken(&self, operation: &Operation, found: Option<&Metadata>) -> bool {
        match (operation, found) {
            (Operation::Replace { path, version, .. }, Some(found)) => {
                self.is_as_written(path, found, *version)
            }
            (operation, found) => matches!(operation, Operation::Remove { .. }) && found.is_none(),
        }
    }

    /// Reverses a rename from `source` to `path`, if what is there `is_unchanged`.
    fn rename_back(
        &mut self,
        source: &RootPath,
        path: &RootPath,
        is_unchanged: impl Fn(&Self, &Metadata) -> bool,
    ) -> io::Result<()> {
        let Some(found) = self.root.real_metadata(path)? else { return Ok(()) };
        match self.root.real_metadata(source)? {
            // Where a rename is a link and a removal, it can stop halfway.
            Some(left) if is_hard_link_to(&left, &found) && is_unchanged(self, &found) => {
                self.root.remove_file(path)
            }
            Some(_) => Ok(()),
            None if self.is_free(source)? && is_unchanged(self, &found) => {
                self.root.rename_new(path, source)
            }
            None => {
                self.conflicts.push(format!("`{path}` has changed since, and is left as it is."));
                Ok(())
            }
        }
    }

    /// Reverses a write in place, unless the file holds a byte that came from neither content.
    fn write_back(&mut self, path: &RootPath, new: &RootPath, old: &RootPath) -> io::Result<()> {
        if !self.is_set_aside(old)? || !self.is_set_aside(new)? {
            return Ok(());
        }
        let (now, written, earlier) =
            (self.root.read(path)?, self.root.read(new)?, self.root.read(old)?);
        let is_ours = |(at, byte)| [written.get(at), earlier.get(at)].contains(&Some(byte));
        if now == earlier {
            Ok(())
        } else if now.iter().enumerate().all(is_ours) {
            self.root.overwrite(path, &earlier)
        } else {
            self.keep_beside(old, path)
        }
    }

    /// Recreates a removed folder. It stays private until it has its mode, which also tells a
    /// second attempt that the mode is still to be set.
    fn recreate_folder(&self, path: &RootPath, mode: u32) -> io::Result<()> {
        if self.is_free(path)? {
            self.root.create_folder(path, if self.trusted { PRIVATE } else { SHARED })?;
        }
        let is_private = |found: Metadata| found.is_dir() && os::mode(&found) & 0o777 == PRIVATE;
        if self.trusted
            && self.root.real_metadata(path)?.is_some_and(is_private)
            && self.root.children(path)?.is_empty()
        {
            self.root.set_mode(path, mode)?;
        }
        Ok(())
    }

    fn put_back(&mut self, old: &RootPath, path: &RootPath) -> io::Result<()> {
        if !self.is_set_aside(old)? {
            Ok(())
        } else if self.is_free(path)? {
            self.root.rename_new(old, path)
        } else {
            self.keep_beside(old, path)
        }
    }

    /// Gives `old` a permanent name beside `path`, since another file is now there.
    fn keep_beside(&mut self, old: &RootPath, path: &RootPath) -> io::Result<()> {
        let mut kept = RootPath(path.0.with_added_extension("orig"));
        if !self.is_free(&kept).unwrap_or(false) {
            kept = RootPath(old.0.with_extension("orig"));
        }
        self.root.rename_new(old, &kept)?;
        self.conflicts.push(format!(
            "`{path}` has changed since, and is left as it is; its earlier content is in `{kept}`."
        ));
        Ok(())
    }

    fn is_as_written(&self, path: &RootPath, found: &Metadata, version: Version) -> bool {
        (self.trusted || !self.root.is_read_only(path, found))
            && Node::at(self.root, path, found, || self.root.open_unlocking(path, |_| Ok(())))
                .is_ok_and(|node| node.version() == Some(version))
    }

    fn is_set_aside(&self, path: &RootPath) -> io::Result<bool> {
        Ok(self.root.real_metadata(path)?.is_some_and(|found| self.trusted || !found.is_dir()))
    }

    fn is_free(&self, path: &RootPath) -> io::Result<bool> {
        Ok(self.root.has_real_parent(path)? && self.root.metadata(&path.0)?.is_none())
    }
}

fn is_hard_link_to(a: &Metadata, b: &Metadata) -> bool {
    !a.is_dir() && os::has_hard_links(a) && os::file_id(a) == os::file_id(b)
}
