//! The steps of a commit. Each is atomic, and the disk alone shows whether it has been taken.

use std::io;

use serde::{Deserialize, Serialize};

use crate::fs::store::root::Root;
use crate::fs::store::{RootPath, Version};

/// The modes that a folder is created with. The umask applies to both.
pub(super) const SHARED: u32 = 0o777;
pub(super) const PRIVATE: u32 = 0o700;

/// `new` and `old` are temporary files. This is part of the journal's format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::fs::store) enum Step {
    /// Renames the file or link at `path` to `old`.
    Remove {
        path: RootPath,
        old: RootPath,
    },
    MakeFolder {
        path: RootPath,
    },
    /// `stamp` is the version of the metadata, so that a move reads nothing.
    Move {
        from: RootPath,
        path: RootPath,
        stamp: Version,
    },
    RemoveFolder {
        path: RootPath,
        mode: u32,
    },
    /// Renames `new`, which has this version, to the free name `path`.
    Create {
        path: RootPath,
        new: RootPath,
        version: Version,
    },
    /// Renames `new` over `path`. If `linked`, `old` is a hard link to `path` already. Otherwise
    /// `path` is first renamed to `old`.
    Replace {
        path: RootPath,
        new: RootPath,
        version: Version,
        old: RootPath,
        linked: bool,
    },
    /// Changes the mode of a folder.
    SetMode {
        path: RootPath,
        from: u32,
        to: u32,
    },
}

impl Step {
    pub(in crate::fs::store) fn path(&self) -> &RootPath {
        match self {
            Self::Remove { path, .. }
            | Self::MakeFolder { path }
            | Self::Move { path, .. }
            | Self::RemoveFolder { path, .. }
            | Self::Create { path, .. }
            | Self::Replace { path, .. }
            | Self::SetMode { path, .. } => path,
        }
    }

    /// The user's paths that the step changes.
    pub(super) fn paths(&self) -> impl Iterator<Item = &RootPath> {
        let from = if let Self::Move { from, .. } = self { Some(from) } else { None };
        from.into_iter().chain([self.path()])
    }

    pub(super) fn temporaries(&self) -> impl Iterator<Item = &RootPath> {
        let temporaries = match self {
            Self::Remove { old, .. } => [None, Some(old)],
            Self::Create { new, .. } => [Some(new), None],
            Self::Replace { new, old, .. } => [Some(new), Some(old)],
            _ => [None, None],
        };
        temporaries.into_iter().flatten()
    }

    /// The folders whose names the step changes.
    pub(super) fn folders(&self) -> impl Iterator<Item = RootPath> {
        self.paths().chain(self.temporaries()).map(RootPath::parent)
    }

    /// Takes the step so that it can be reversed.
    pub(super) fn take(&self, root: &Root) -> io::Result<()> {
        match self {
            Self::Remove { path, old } => root.rename(path, old),
            Self::MakeFolder { path } => root.create_folder(path, SHARED),
            Self::Move { from, path, .. } | Self::Create { new: from, path, .. } => {
                root.rename_new(from, path)
            }
            Self::RemoveFolder { path, .. } => root.remove_folder(path),
            Self::Replace { path, new, linked: true, .. } => root.rename(new, path),
            Self::Replace { path, new, old, .. } => {
                root.rename(path, old)?;
                root.rename_new(new, path)
            }
            Self::SetMode { path, to, .. } => root.set_mode(path, *to),
        }
    }

    /// Takes the only step of a commit, which never needs to be reversed.
    pub(super) fn take_alone(&self, root: &Root) -> io::Result<()> {
        match self {
            Self::Remove { path, .. } => root.remove_file(path),
            Self::Replace { path, new, .. } => root.rename(new, path),
            _ => self.take(root),
        }
    }
}
