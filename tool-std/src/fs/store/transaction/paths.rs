//! Which paths a change may name.

use std::path::Path;

use super::plan::Transaction;
use crate::fs::disk::{Node, RootPath, Version, os};
use crate::fs::error::{Result, cannot_read, check_cancelled, excerpt, refuse};
use crate::fs::store::commit::is_journal;
use crate::roots::LastLink;

impl Transaction<'_> {
    /// Makes relative paths start from the folder `asked`.
    pub(crate) fn start_in(&mut self, asked: &str) -> Result<()> {
        let folder = self.resolve_unchecked(asked, LastLink::Follow)?;
        if !self.root.existing(&folder)?.is_dir() {
            refuse!(PATH_ERROR, "`{folder}` is not a directory. Name one, or leave `cwd` out.");
        }
        self.start = folder;
        Ok(())
    }

    /// Resolves a path that is to be changed.
    pub(crate) fn resolve(&mut self, asked: &str, last: LastLink) -> Result<RootPath> {
        let path = self.resolve_unchecked(asked, last)?;
        self.check_may_change(&path, Path::new(asked))?;
        self.first_name(path)
    }

    pub(super) fn resolve_unchecked(&self, asked: &str, last: LastLink) -> Result<RootPath> {
        check_cancelled(self.cx)?;
        self.root.resolve(&self.start, asked, last, &|path| self.is_replaced(path))
    }

    /// Plans to remove `path` and all that is in it, if each of those may be changed.
    pub(crate) fn remove_all(&mut self, path: &RootPath) -> Result<()> {
        let mut left = vec![path.clone()];
        while let Some(path) = left.pop() {
            self.check_may_change(&path, &path.0)?;
            if matches!(self.existing(&path)?, Node::Folder(_)) {
                left.extend(self.root.children(&path).map_err(|cause| cannot_read(&path, cause))?);
            }
            self.remove(&path)?;
        }
        Ok(())
    }

    pub(crate) fn resolve_file(&mut self, asked: &str, last: LastLink) -> Result<RootPath> {
        check_names_file(asked)?;
        self.resolve(asked, last)
    }

    /// Resolves the new path of the file or link `moving`, as if it had been moved already.
    pub(crate) fn resolve_new_name(&self, moving: &RootPath, asked: &str) -> Result<RootPath> {
        check_names_file(asked)?;
        let is_gone = |path: &Path| path == moving.0 || self.is_replaced(path);
        let path = self.root.resolve(&self.start, asked, LastLink::Keep, &is_gone)?;
        self.check_may_change(&path, Path::new(asked)).map(|()| path)
    }

    pub(super) fn check_may_change(&self, path: &RootPath, as_written: &Path) -> Result<()> {
        let asked = || excerpt(&as_written.to_string_lossy());
        if !self.root.is_writable(path) {
            refuse!(
                WRITE_ERROR,
                "`{path}` is not in a writable root. Work on a copy in the root, `{}`, or ask the user for access.",
                self.root.path().display()
            );
        }
        let (resolved, written) =
            (self.root.absolute(path), self.root.absolute(&self.start).join(as_written));
        let allow_git = self.settings().allow_git_changes;
        self.root.roots.check_unprotected(&resolved, allow_git, &self.references)?;
        if written != resolved && as_written != path.0 {
            self.root.roots.check_unprotected(&written, allow_git, &self.references)?;
        }
        if is_journal(path) {
            refuse!(
                WRITE_ERROR,
                "`{}` is a name that these tools keep for themselves. Choose another.",
                asked()
            );
        }
        Ok(())
    }

    /// A disk that ignores case, or a second mount of a folder, gives one file several paths. The
    /// plan uses the first path that it saw.
    fn first_name(&mut self, path: RootPath) -> Result<RootPath> {
        let file =
            self.root.stat(&path.0)?.filter(|file| file.is_file() && !os::has_hard_links(file));
        // Some file systems give all files one inode number, so the size and the time must agree too.
        let key = file.and_then(|file| Some((os::file_id(&file)?, Version::of_metadata(&file))));
        let Some(key) = key else { return Ok(path) };
        let first = self.names.entry(key).or_insert_with(|| path.clone());
        let is_gone = self.plan.get(first).is_some_and(|change| change.after.is_none());
        Ok(if is_gone { path } else { first.clone() })
    }
}

/// A slash at the end would otherwise be dropped.
fn check_names_file(asked: &str) -> Result<()> {
    if asked.ends_with(std::path::is_separator) {
        refuse!(PATH_ERROR, "`{}` names a directory. Add a file name.", excerpt(asked));
    }
    Ok(())
}
