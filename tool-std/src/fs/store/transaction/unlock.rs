//! Lets an undo work in the folders that its call left read-only.
//!
//! New contents are staged in a folder before any step runs, so no step can do this.

use crate::fs::store::history::Record;
use crate::fs::store::root::Root;
use crate::fs::store::{Node, RootPath, os};

const OWNER_ACCESS: u32 = 0o700;

/// Whether a folder with this mode keeps its own owner from changing it.
pub(super) fn is_locked(mode: u32) -> bool {
    mode & OWNER_ACCESS != OWNER_ACCESS
}

/// Folders that are temporarily writable by their owner. Dropping this restores their modes.
pub(super) struct UnlockedFolders<'a> {
    root: &'a Root,
    /// Each with the mode that it had, and before the folders in it.
    pub(super) modes: Vec<(RootPath, u32)>,
}

impl<'a> UnlockedFolders<'a> {
    pub(super) fn new(root: &'a Root) -> Self {
        Self { root, modes: Vec::new() }
    }

    /// Unlocks the folder of `record` if it is still as the call left it, and updates the record.
    pub(super) fn unlock(&mut self, record: &mut Record) {
        if let (Some(Node::Folder(Some(mode))), None) = (&mut record.after, &record.from)
            && is_locked(*mode)
            && self.change_mode(&record.path, *mode, *mode | OWNER_ACCESS)
        {
            self.modes.push((record.path.clone(), *mode));
            *mode |= OWNER_ACCESS;
        }
    }

    fn change_mode(&self, folder: &RootPath, from: u32, to: u32) -> bool {
        let found = self.root.metadata(&folder.0).ok().flatten();
        self.root.has_real_parent(folder).unwrap_or(false)
            && found.is_some_and(|found| found.is_dir() && os::mode(&found) == from)
            && self.root.set_mode(folder, to).is_ok()
    }
}

impl Drop for UnlockedFolders<'_> {
    fn drop(&mut self) {
        for (folder, mode) in self.modes.iter().rev() {
            self.change_mode(folder, mode | OWNER_ACCESS, *mode);
        }
    }
}
