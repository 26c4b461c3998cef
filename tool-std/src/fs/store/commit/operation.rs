//! The operations of a commit. The disk alone shows whether one has been taken.

use std::io;

use serde::{Deserialize, Serialize};

use crate::fs::disk::{Root, RootPath, Version};

/// The modes that a folder is created with. The umask applies to both.
pub(super) const SHARED: u32 = 0o777;
pub(super) const PRIVATE: u32 = 0o700;

/// `new` and `old` are temporary files. This is part of the journal's format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    /// Renames what is at `path` to `old`.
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
    /// Renames `old`, which a `Remove` has set aside, to `path`. Files that trade names move this way.
    Place {
        path: RootPath,
        old: RootPath,
        inode: Option<u64>,
    },
    /// Writes the content of `new` into `path`, a mount point. `old` is a copy of what was there.
    Overwrite {
        path: RootPath,
        new: RootPath,
        old: RootPath,
    },
    /// Changes the mode of a file or folder.
    SetMode {
        path: RootPath,
        from: u32,
        to: u32,
    },
}

impl Operation {
    pub(crate) fn path(&self) -> &RootPath {
        match self {
            Self::Remove { path, .. }
            | Self::MakeFolder { path }
            | Self::Move { path, .. }
            | Self::RemoveFolder { path, .. }
            | Self::Create { path, .. }
            | Self::Replace { path, .. }
            | Self::Place { path, .. }
            | Self::Overwrite { path, .. }
            | Self::SetMode { path, .. } => path,
        }
    }

    /// The path whose file the operation takes away or overwrites.
    pub(crate) fn replaced_path(&self) -> Option<&RootPath> {
        matches!(self, Self::Remove { .. } | Self::Replace { .. } | Self::Overwrite { .. })
            .then(|| self.path())
    }

    /// The user's paths that the operation changes.
    pub(super) fn paths(&self) -> impl Iterator<Item = &RootPath> {
        let from = if let Self::Move { from, .. } = self { Some(from) } else { None };
        from.into_iter().chain([self.path()])
    }

    pub(super) fn temporaries(&self) -> impl Iterator<Item = &RootPath> {
        let temporaries = match self {
            Self::Remove { old, .. } | Self::Place { old, .. } => [None, Some(old)],
            Self::Create { new, .. } => [Some(new), None],
            Self::Replace { new, old, .. } | Self::Overwrite { new, old, .. } => {
                [Some(new), Some(old)]
            }
            _ => [None, None],
        };
        temporaries.into_iter().flatten()
    }

    /// The folders whose names the operation changes.
    pub(super) fn folders(&self) -> impl Iterator<Item = RootPath> {
        self.paths().chain(self.temporaries()).map(RootPath::parent)
    }

    /// Takes the operation so that it can be reversed.
    pub(super) fn take(&self, root: &Root) -> io::Result<()> {
        match self {
            Self::Remove { path, old } => root.rename(path, old),
            Self::MakeFolder { path } => root.create_folder(path, SHARED),
            Self::Move { from, path, .. }
            | Self::Place { old: from, path, .. }
            | Self::Create { new: from, path, .. } => root.rename_new(from, path),
            Self::RemoveFolder { path, .. } => root.remove_folder(path),
            Self::Replace { path, new, linked: true, .. } => root.rename(new, path),
            Self::Replace { path, new, old, .. } => {
                root.rename(path, old)?;
                root.rename_new(new, path)
            }
            Self::Overwrite { path, new, .. } => root.overwrite(path, &root.read(new)?),
            Self::SetMode { path, to, .. } => root.set_mode(path, *to),
        }
    }

    pub(super) fn is_atomic(&self) -> bool {
        !matches!(self, Self::Overwrite { .. })
    }

    /// Takes the only operation of a commit, which never needs to be reversed.
    pub(super) fn take_alone(&self, root: &Root) -> io::Result<()> {
        match self {
            Self::Remove { path, .. } => root.remove_file(path),
            Self::Replace { path, new, .. } => root.rename(new, path),
            _ => self.take(root),
        }
    }
}
