//! The atomic write, for one file or many.
//!
//! Every new content is first written and synced under a temporary name, which is where nearly all
//! failures happen. Only then are the names changed, and changed back if one of them fails.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata};
use tool_core::{Context, ToolError};

use super::path::or_dot;
use super::root::Root;
use super::{Node, RootPath, os};
use crate::fs::error::{Result, cannot_write, check_cancelled, extend, refuse};

pub(super) struct Change {
    pub(super) before: Option<Node>,
    pub(super) after: Option<Node>,
    /// As it was just before `before` was loaded.
    pub(super) metadata: Option<Metadata>,
}

impl Change {
    pub(super) fn is_real(&self) -> bool {
        !Node::same(self.before.as_ref(), self.after.as_ref())
    }
}

pub(super) fn commit(
    root: &Root,
    changes: &BTreeMap<RootPath, Change>,
    prune: bool,
    cx: &Context,
) -> Result<()> {
    let mut steps = Vec::new();
    for (path, change) in in_order(changes) {
        check_cancelled(cx)?;
        check_allowed(root, changes, path, change)?;
        let staged = change.after.as_ref().map(|node| Staged::new(&root.dir, path, node));
        steps.push((
            path,
            change,
            staged.transpose().map_err(|cause| unchanged(cannot_write(path, cause)))?,
        ));
    }
    for (path, change) in changes {
        check_undisturbed(root, path, change)?;
    }
    check_cancelled(cx)?;

    // From here on the call runs to its end, cancelled or not.
    let mut disk = Disk { dir: &root.dir, made_folders: Vec::new() };
    let (mut done, mut steps) = (Vec::new(), steps.into_iter());
    while let Some((path, change, staged)) = steps.next() {
        if let Err(cause) = disk.switch(path, change.before.as_ref(), staged) {
            drop(steps);
            return Err(disk.roll_back(&done, cannot_write(path, cause)));
        }
        if prune && change.after.is_none() {
            let _first_in_use = path.folders().try_for_each(|folder| root.dir.remove_dir(folder));
        }
        done.push((path, change));
    }
    let touched =
        changes.keys().map(RootPath::as_path).chain(disk.made_folders.iter().map(PathBuf::as_path));
    sync_folders(&root.dir, touched.filter_map(Path::parent));
    Ok(())
}

/// Removals come last, so that a crash leaves a moved file under both names rather than neither.
/// Only one that makes room, where a file and a folder trade a name, has to come first.
fn in_order(changes: &BTreeMap<RootPath, Change>) -> Vec<(&RootPath, &Change)> {
    let written =
        || changes.iter().filter(|(_, change)| change.after.is_some()).map(|(path, _)| path);
    let files: HashSet<_> = written().map(RootPath::as_path).collect();
    let folders: HashSet<_> = written().flat_map(RootPath::folders).collect();
    let mut ordered: Vec<_> = changes.iter().collect();
    ordered.sort_by_cached_key(|(path, change)| match change.after {
        None if folders.contains(path.as_path())
            || path.folders().any(|folder| files.contains(folder)) =>
        {
            0
        }
        Some(_) => 1,
        None => 2,
    });
    ordered
}

fn check_allowed(
    root: &Root,
    changes: &BTreeMap<RootPath, Change>,
    path: &RootPath,
    change: &Change,
) -> Result<()> {
    // A rename asks only the folder for permission, so the file is asked here.
    if let Some(metadata) = change.metadata.as_ref().filter(|it| it.is_file()) {
        let (folder, name) =
            open_parent(&root.dir, &path.0).map_err(|cause| cannot_write(path, cause))?;
        if metadata.permissions().readonly() || !os::may_write(&folder, name) {
            refuse!(
                WRITE_ERROR,
                "`{path}` is read-only. Ask the user whether it should be made writable."
            );
        }
    }
    if change.before.is_none() {
        for folder in path.folders() {
            let blocked = match changes.get(folder) {
                Some(planned) => planned.after.is_some(),
                None => root.stat(folder)?.is_some_and(|it| !it.is_dir()),
            };
            if blocked {
                refuse!(
                    PATH_ERROR,
                    "`{path}` cannot be created, since `{}` is not a directory. Choose another path.",
                    folder.display()
                );
            }
        }
    }
    Ok(())
}

/// Other programs take no lock, so look once more after the slow part.
fn check_undisturbed(root: &Root, path: &RootPath, change: &Change) -> Result<()> {
    let Some(then) = change.metadata.as_ref().filter(|it| it.is_file()) else { return Ok(()) };
    if !root.stat(path.on_disk())?.is_some_and(|now| os::is_untouched(then, &now)) {
        refuse!(
            STALE_READ,
            "Another program changed `{path}` during this call. Read it again, then redo the change."
        );
    }
    Ok(())
}

fn unchanged(error: ToolError) -> ToolError {
    extend(error, "Nothing was changed.")
}

/// A node under a temporary name, which goes away unless it is renamed.
struct Staged<'a> {
    dir: &'a Dir,
    path: PathBuf,
}

impl<'a> Staged<'a> {
    fn new(dir: &'a Dir, target: &RootPath, node: &Node) -> io::Result<Self> {
        // The nearest folder that exists: the others are made only once everything is written.
        let mut folders: Vec<_> = target.folders().collect();
        folders.reverse();
        let folder = folders
            .into_iter()
            .take_while(|it| dir.symlink_metadata(it).is_ok_and(|it| it.is_dir()))
            .last();
        let name = format!(".tool-{:016x}.tmp", RandomState::new().hash_one(()));
        let staged = Self { dir, path: folder.unwrap_or(Path::new("")).join(name) };
        match node {
            Node::File(file) => {
                let mut temporary =
                    dir.open_with(&staged.path, &file.attributes.create_options())?.into_std();
                os::check_size_limit(file.bytes().len())?;
                temporary.write_all(file.bytes())?;
                file.attributes.give_to(&temporary)?;
                temporary.sync_all()?;
            }
            Node::Link(target) => os::symlink(dir, target, &staged.path)?,
            Node::Folder(permissions) => {
                dir.create_dir(&staged.path)?;
                dir.set_permissions(&staged.path, permissions.clone())?;
            }
            Node::Opaque(error) => return Err(io::Error::other(error.message().to_owned())),
        }
        Ok(staged)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _already_renamed =
            self.dir.remove_file(&self.path).or_else(|_| self.dir.remove_dir(&self.path));
    }
}

struct Disk<'a> {
    dir: &'a Dir,
    made_folders: Vec<PathBuf>,
}

impl Disk<'_> {
    /// Replaces `present` by `staged` in one step.
    fn switch(
        &mut self,
        path: &RootPath,
        present: Option<&Node>,
        staged: Option<Staged<'_>>,
    ) -> io::Result<()> {
        match (present, staged) {
            (Some(_), Some(staged)) => self.dir.rename(&staged.path, self.dir, &path.0),
            (None, Some(staged)) => {
                let missing: Vec<_> =
                    path.folders().take_while(|folder| !self.dir.is_dir(folder)).collect();
                for folder in missing.into_iter().rev() {
                    self.dir.create_dir(folder)?;
                    self.made_folders.push(folder.to_owned());
                }
                rename_new(self.dir, &staged.path, &path.0)
            }
            (Some(Node::Folder(_)), None) => self.dir.remove_dir(&path.0),
            (_, None) => self.dir.remove_file(&path.0),
        }
    }

    /// Puts back what `done` replaced, and adds to `error` how that went.
    fn roll_back(mut self, done: &[(&RootPath, &Change)], error: ToolError) -> ToolError {
        let made_folders = std::mem::take(&mut self.made_folders);
        let remove_made = |dir: &Dir| {
            for folder in made_folders.iter().rev() {
                let _still_in_use = dir.remove_dir(folder);
            }
        };
        let mut stuck = Vec::new();
        for (path, change) in done.iter().rev() {
            if made_folders.contains(&path.0) {
                remove_made(self.dir);
            }
            let staged =
                change.before.as_ref().map(|node| Staged::new(self.dir, path, node)).transpose();
            if let Err(cause) =
                staged.and_then(|staged| self.switch(path, change.after.as_ref(), staged))
            {
                stuck.push(format!("`{path}` ({cause})"));
            }
        }
        remove_made(self.dir);
        sync_folders(self.dir, done.iter().filter_map(|(path, _)| path.0.parent()));
        if stuck.is_empty() {
            return unchanged(error);
        }
        extend(
            error,
            &format!("These were changed and could not be put back: {}.", stuck.join(", ")),
        )
    }
}

/// Renames, and fails with `AlreadyExists` rather than replace anything.
pub(super) fn rename_new(dir: &Dir, from: &Path, to: &Path) -> io::Result<()> {
    let ((from_folder, from), (to_folder, to)) = (open_parent(dir, from)?, open_parent(dir, to)?);
    match os::rename_new(&from_folder, from, &to_folder, to) {
        // NFS, for one, has no such rename. A hard link is as careful, in two steps.
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) =>
        {
            from_folder.hard_link(from, &to_folder, to)?;
            from_folder.remove_file(from).inspect_err(|_| drop(to_folder.remove_file(to)))
        }
        outcome => outcome,
    }
}

fn open_parent<'a>(dir: &Dir, path: &'a Path) -> io::Result<(Dir, &'a OsStr)> {
    let (parent, name) =
        path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
    Ok((dir.open_dir(or_dot(parent))?, name))
}

/// Makes renames durable. They have happened by now, so a failure is the host's to know.
pub(super) fn sync_folders<'a>(dir: &Dir, folders: impl IntoIterator<Item = &'a Path>) {
    for folder in folders.into_iter().collect::<BTreeSet<_>>() {
        // A pruned folder is gone, and the nearest one above it holds that fact.
        let opened = folder
            .ancestors()
            .find_map(|folder| dir.open_with(or_dot(folder), &os::read_options()).ok());
        if let Some(Err(error)) = opened.map(|folder| folder.sync_all()) {
            tracing::warn!(folder = %folder.display(), %error, "cannot sync a folder after a change");
        }
    }
}
