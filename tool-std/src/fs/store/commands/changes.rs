//! Compares the tree before and after a command.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

use super::index::{Index, clock_lag};
use crate::fs::store::commit::is_journal;
use crate::fs::store::history::Record;
use crate::fs::store::root::Root;
use crate::fs::store::{Node, RootPath};

pub(super) struct Comparison<'a> {
    pub(super) root: &'a Root,
    pub(super) before: &'a Index,
    pub(super) after: &'a Index,
    pub(super) started: SystemTime,
    pub(super) max_file_bytes: u64,
    /// What other calls have recorded since the command started, oldest first.
    pub(super) meanwhile: &'a [Record],
}

impl Comparison<'_> {
    pub(super) fn records(&self) -> Vec<Record> {
        let node = |index: &Index, path: &RootPath| index.get(path)?.node.clone();
        let differs = |path: &&RootPath| node(self.before, path) != node(self.after, path);
        let paths: BTreeSet<_> =
            self.before.keys().chain(self.after.keys()).filter(differs).collect();

        let (mut left_by_others, mut moved_folders) = (HashMap::new(), HashSet::<&Path>::new());
        for record in self.meanwhile {
            left_by_others.insert(record.source(), None);
            left_by_others.insert(&record.path, record.after.clone());
            if record.from.is_some() && record.after.as_ref().is_some_and(Node::is_folder) {
                moved_folders.extend([record.source().as_path(), record.path.as_path()]);
            }
        }
        let inodes: HashSet<_> = self.before.values().filter_map(|entry| entry.inode).collect();

        let mut records = BTreeMap::new();
        for path in paths {
            let before =
                left_by_others.get(path).cloned().unwrap_or_else(|| node(self.before, path));
            let after = node(self.after, path).or_else(|| self.outside_index(path));
            let is_not_ours = before == after
                || is_journal(path)
                || path.0.ancestors().any(|folder| moved_folders.contains(folder))
                || (before.is_none() && self.existed_outside_index(path, &inodes));
            if !is_not_ours {
                records.insert(path.clone(), Record::new(path.clone(), before, after));
            }
        }
        self.with_moves(records)
    }

    /// Whether a file that is new to the index is older than the command. It was ignored until the
    /// command changed a `.gitignore`, or was moved in. An undo must not remove its only copy.
    fn existed_outside_index(&self, path: &RootPath, known_inodes: &HashSet<(u64, u64)>) -> bool {
        let was_ignored =
            |path: &Path| self.before.get(path).is_some_and(|entry| entry.node.is_none());
        let is_known = || {
            self.after
                .get(path)
                .and_then(|entry| entry.inode)
                .is_some_and(|inode| known_inodes.contains(&inode))
        };
        path.0.ancestors().any(was_ignored) || (!is_known() && self.is_older_than_command(path))
    }

    pub(super) fn is_older_than_command(&self, path: &RootPath) -> bool {
        let created = || Some(self.root.metadata(&path.0).ok()??.created().ok()?.into_std());
        created().is_some_and(|created| created + clock_lag(created) < self.started)
    }

    /// What is at a path that has left the index. It may only be ignored now, or be in a folder
    /// that cannot be listed. A path whose metadata cannot be read counts as unchanged.
    fn outside_index(&self, path: &RootPath) -> Option<Node> {
        let entry = self.before.get(path)?;
        let found = (self.root.has_real_parent(path))
            .and_then(|is_real| if is_real { self.root.metadata(&path.0) } else { Ok(None) });
        match found {
            Ok(None) => None,
            Ok(Some(now)) if !entry.is_current(Some(&now)) => {
                Node::at(self.root, path, &now, self.max_file_bytes).ok()
            }
            Ok(Some(_)) | Err(_) => entry.node.clone(),
        }
    }
}
