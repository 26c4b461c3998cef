//! From a plan to the steps that carry it out, in an order that works.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::unlock::is_locked;
use super::{Change, Transaction};
use crate::fs::error::{Result, refuse};
use crate::fs::store::commit::Step;
use crate::fs::store::{Node, RootPath, Version};

impl Transaction<'_> {
    /// Adds the folders that new paths need, and removes those inside a folder that a file
    /// replaces.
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
        for path in removed {
            let folders: Vec<_> = self.root.folders(&path).collect();
            let below = folders.iter().position(|folder| self.loses_folder(folder)).unwrap_or(0);
            for folder in &folders[..below] {
                self.remove(folder)?;
            }
        }
        Ok(())
    }

    fn loses_folder(&self, path: &RootPath) -> bool {
        let is_folder = |node: &Option<Node>| node.as_ref().is_some_and(Node::is_folder);
        self.plan
            .get(path)
            .is_some_and(|change| is_folder(&change.before) && !is_folder(&change.after))
    }

    fn locks_folder(&self, path: &RootPath) -> bool {
        self.plan.get(path).is_some_and(|change| {
            change.has_effect()
                && matches!(change.after, Some(Node::Folder(Some(mode))) if is_locked(mode))
        })
    }

    /// Where `change` comes from, if it moves to a free name and leaves its own name free.
    pub(super) fn simple_move_origin<'a>(&self, change: &'a Change) -> Option<&'a RootPath> {
        let origin = change.origin.as_ref()?;
        (change.before.is_none() && self.plan.get(origin)?.after.is_none()).then_some(origin)
    }

    /// Copies the moved files that cannot be renamed: those that cross mounts, and those that swap
    /// names. A recovery could not tell from the disk whether a swap had happened.
    pub(super) fn copy_what_cannot_be_renamed(&mut self) -> Result<()> {
        let mut copies = Vec::new();
        for (path, change) in self.plan.iter().filter(|(_, change)| change.has_effect()) {
            let location = change.location(path);
            let swaps_names = change.staged.is_none() && self.simple_move_origin(change).is_none();
            let may_cross = change.origin.is_some() || change.staged.is_some();
            if (change.origin.is_some() && swaps_names)
                || (may_cross
                    && location.parent() != path.parent()
                    && self.root.are_on_different_mounts(
                        &location.parent(),
                        &self.root.existing_parent(path),
                    ))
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

    pub(super) fn steps(&mut self) -> Vec<Step> {
        let renamed: HashSet<_> = (self.plan.values())
            .filter(|change| change.staged.is_none())
            .filter_map(|change| self.simple_move_origin(change).cloned())
            .collect();
        let mut steps = Vec::new();
        for (path, change) in &self.plan {
            if !change.has_effect() || renamed.contains(path) {
                continue;
            }
            // The old file's backup goes in a folder that will still exist and be writable.
            let cannot_hold_backup =
                |folder: &RootPath| self.loses_folder(folder) || self.locks_folder(folder);
            let outermost = self.root.folders(path).filter(cannot_hold_backup).last();
            let folder = outermost.as_ref().unwrap_or(path).parent();
            let (path, before, after) =
                (path.clone(), change.before.as_ref(), change.after.as_ref());
            let new = change.staged.clone().zip(after.and_then(Node::version));

            match (before, after, &new) {
                (Some(Node::Folder(_)), Some(Node::Folder(_)), _) | (None, ..) => {}
                (Some(Node::Folder(mode)), ..) => {
                    steps.push(Step::RemoveFolder {
                        path: path.clone(),
                        mode: mode.unwrap_or(0o755),
                    });
                }
                (Some(_), _, Some((new, version))) => {
                    let (new, version, old) = (new.clone(), *version, self.commit.name_in(&folder));
                    steps.push(Step::Replace { path, new, version, old, linked: false });
                    continue;
                }
                (Some(_), ..) => steps
                    .push(Step::Remove { path: path.clone(), old: self.commit.name_in(&folder) }),
            }
            let source = change
                .origin
                .as_ref()
                .and_then(|from| Some((from, self.plan[from].metadata.as_ref()?)));
            match (new, source, after) {
                (Some((new, version)), ..) => steps.push(Step::Create { path, new, version }),
                (None, Some((from, metadata)), _) => {
                    steps.push(Step::Move {
                        from: from.clone(),
                        path,
                        stamp: Version::of_metadata(metadata),
                    });
                }
                (None, None, Some(Node::Folder(mode))) => {
                    let was = before.filter(|before| before.is_folder()).and_then(Node::mode);
                    steps.extend(was.is_none().then(|| Step::MakeFolder { path: path.clone() }));
                    steps.extend(mode.map(|to| Step::SetMode {
                        path,
                        from: was.unwrap_or(0o700),
                        to,
                    }));
                }
                (None, None, _) => {}
            }
        }
        // The plan has each folder before its content, and the sort is stable.
        steps.sort_by_key(|step| {
            let deepest_first = || Reverse(step.path().0.iter().count());
            match step {
                Step::Remove { .. } => (0, Reverse(0)),
                Step::MakeFolder { .. } => (1, Reverse(0)),
                Step::Move { .. } => (2, Reverse(0)),
                Step::RemoveFolder { .. } => (3, deepest_first()),
                Step::Create { .. } | Step::Replace { .. } => (4, Reverse(0)),
                Step::SetMode { .. } => (5, deepest_first()),
            }
        });
        steps
    }
}
