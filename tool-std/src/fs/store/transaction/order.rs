//! From a plan to the operations that carry it out, in an order that works.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Bound;

use super::plan::{Change, Transaction};
use crate::fs::disk::{Node, RootPath, Version, os};
use crate::fs::error::{Result, cannot_write, refuse, unchanged};
use crate::fs::store::commit::Operation;

impl Transaction<'_> {
    /// Adds the folders that new paths need, and removes those inside a folder that a file
    /// replaces. For a diff by git, it also removes those that become empty.
    pub(super) fn plan_folders(&mut self) -> Result<()> {
        let paths = |wanted: fn(&Change) -> bool| -> Vec<RootPath> {
            self.plan
                .iter()
                .filter(|(_, change)| wanted(change))
                .map(|(path, _)| path.clone())
                .collect()
        };
        let created = paths(|change| change.before.is_none() && change.after.is_some());
        let removed = paths(|change| change.before.is_some() && change.after.is_none());

        for path in created {
            for folder in self.root.folders(&path).collect::<Vec<_>>().iter().rev() {
                if !self.change(folder)?.after.get_or_insert(Node::Folder(None)).is_folder() {
                    refuse!(
                        PATH_ERROR,
                        "`{path}` cannot be created, since `{folder}` is not a directory. Choose another path."
                    );
                }
            }
        }
        let above: BTreeSet<_> = removed.iter().flat_map(|path| self.root.folders(path)).collect();
        for folder in above.iter().rev() {
            let is_pruned = self.prunes_folders
                && self.root.may_remove_folder(folder)
                && self.will_be_empty(folder);
            let is_folder = self.get(folder)?.is_some_and(|node| node.is_folder());
            if is_folder && (is_pruned || self.outermost_leaving(folder) != *folder) {
                self.remove(folder)?;
            }
        }
        Ok(())
    }

    /// Whether the plan takes away all that is in `folder`, and puts nothing there.
    pub(super) fn will_be_empty(&self, folder: &RootPath) -> bool {
        let is_leaving =
            |child: &RootPath| self.plan.get(child).is_some_and(|change| change.after.is_none());
        let below = self.plan.range::<RootPath, _>((Bound::Excluded(folder), Bound::Unbounded));
        self.root.children(folder).is_ok_and(|children| children.iter().all(is_leaving))
            && below
                .take_while(|(child, _)| child.is_within(folder))
                .all(|(child, _)| is_leaving(child))
    }

    /// Copies the files that cannot be renamed into place, since they are on another mount.
    pub(super) fn copy_across_mounts(&mut self) -> Result<()> {
        let mut copies = Vec::new();
        for (path, change) in &self.plan {
            let location = change.location(path);
            if location.parent() != path.parent()
                && self
                    .root
                    .are_on_different_mounts(&location.parent(), &self.root.existing_parent(path))
            {
                copies.push((path.clone(), location.clone(), change.after.clone()));
            }
        }
        for (path, location, node) in copies {
            match node {
                Some(Node::File(file)) => {
                    let (content, _) = self.root.open_file(&location)?;
                    self.stage_file(&path, content, file.size, &file.attributes)?;
                }
                Some(Node::Link(target)) => self.copy_link(&path, target)?,
                _ => refuse!(
                    WRITE_ERROR,
                    "`{location}` is a directory, and `{path}` is on another disk. Move it with a shell command."
                ),
            }
        }
        Ok(())
    }

    pub(super) fn operations(&mut self) -> Result<Vec<Operation>> {
        let (mut operations, mut renamed) = (Vec::new(), HashSet::new());
        for (path, change) in self.plan.iter().filter(|(_, change)| change.staged.is_none()) {
            let Some((from, source)) =
                change.origin.as_ref().and_then(|from| self.plan.get_key_value(from))
            else {
                continue;
            };
            let (path, found) = (path.clone(), source.metadata.as_ref());
            renamed.insert(from.clone());
            if change.before.is_none() && source.after.is_none() {
                let stamp = found.map(Version::of_metadata);
                operations.extend(stamp.map(|stamp| Operation::Move {
                    from: from.clone(),
                    path,
                    stamp,
                }));
            } else {
                // One of its two names is in use, so it waits under a third.
                let old = self.commit.name_in(&self.outermost_leaving(from).parent());
                operations.push(Operation::Remove { path: from.clone(), old: old.clone() });
                operations.push(Operation::Place {
                    path,
                    old,
                    inode: found.and_then(os::file_id).unzip().1,
                });
            }
        }

        for (path, change) in self.plan.iter().filter(|(_, change)| change.has_effect()) {
            let before = change.before.as_ref().filter(|_| !renamed.contains(path));
            let arrives = change.origin.is_some() && change.staged.is_none();
            let after = change.after.as_ref().filter(|_| !arrives);
            let mut new = change.staged.clone().zip(after.and_then(Node::version));
            let (old, path) =
                (self.commit.name_in(&self.outermost_leaving(path).parent()), || path.clone());
            match (before, after, new.take_if(|_| before.is_some_and(|before| !before.is_folder())))
            {
                (None, ..)
                | (Some(Node::Folder(_)), Some(Node::Folder(_)), _)
                | (Some(Node::File(_)), Some(Node::File(_)), None) => {}
                (Some(Node::Folder(_)), ..) => {
                    let mode = change.metadata.as_ref().map_or(0o755, os::mode);
                    operations.push(Operation::RemoveFolder { path: path(), mode });
                }
                (Some(Node::File(file)), Some(Node::File(_)), Some((new, _)))
                    if self.root.is_mount_point(&path()) =>
                {
                    let (content, _) = self.root.open_file(&path())?;
                    let copy =
                        self.commit.stage_file(&path(), content, file.size, &file.attributes);
                    let (old, _) = copy.map_err(|cause| unchanged(cannot_write(path(), cause)))?;
                    operations.push(Operation::Overwrite { path: path(), new, old });
                }
                (Some(_), _, Some((new, version))) => {
                    operations.push(Operation::Replace {
                        path: path(),
                        new,
                        version,
                        old,
                        linked: false,
                    });
                    continue;
                }
                (Some(_), ..) => operations.push(Operation::Remove { path: path(), old }),
            }
            if let Some((new, version)) = new {
                operations.push(Operation::Create { path: path(), new, version });
            } else if let Some(Node::File(file)) = &change.after {
                // The file on the disk stays, or is only renamed.
                let source = change
                    .origin
                    .as_ref()
                    .filter(|_| arrives)
                    .map_or(change, |from| &self.plan[from]);
                let (from, to) =
                    (source.before.as_ref().and_then(Node::mode), file.attributes.mode());
                operations.extend(from.filter(|&from| from != to).map(|from| Operation::SetMode {
                    path: path(),
                    from,
                    to,
                }));
            } else if after.is_some_and(Node::is_folder) && !before.is_some_and(Node::is_folder) {
                operations.push(Operation::MakeFolder { path: path() });
            }
        }
        // The plan has each folder before its content, and the sort is stable.
        operations.sort_by_key(|operation| match operation {
            Operation::Remove { .. } => (0, Reverse(0)),
            Operation::MakeFolder { .. } => (1, Reverse(0)),
            Operation::Move { .. } => (2, Reverse(0)),
            Operation::RemoveFolder { path, .. } => (3, Reverse(path.0.iter().count())),
            Operation::SetMode { .. } => (5, Reverse(0)),
            _ => (4, Reverse(0)),
        });
        Ok(operations)
    }
}
