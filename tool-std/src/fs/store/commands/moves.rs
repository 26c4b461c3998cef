//! Finds the renames among a command's changes.
//!
//! An undo renames them back. That needs no saved content, and a folder's ignored files move with
//! it.

use std::collections::{BTreeMap, HashMap};

use super::changes::Comparison;
use crate::fs::store::history::Record;
use crate::fs::store::{Node, RootPath};

type Records = BTreeMap<RootPath, Record>;

impl Comparison<'_> {
    /// Merges each removal and creation that form a rename into one record.
    pub(super) fn with_moves(&self, mut records: Records) -> Vec<Record> {
        let removed: HashMap<_, _> = (records.values())
            .filter(|record| record.after.is_none())
            .filter_map(|record| Some((self.before.get(&record.path)?.inode?, record.path.clone())))
            .collect();
        let pairs: Vec<_> = (records.values())
            .filter(|record| record.before.is_none())
            .filter_map(|record| {
                let from = removed.get(&self.after.get(&record.path)?.inode?)?;
                Some((from, record.path.clone()))
            })
            .collect();

        // A folder comes before its content, whose records it takes with it.
        let mut moves = Vec::new();
        for (from, to) in pairs {
            let Some(node) = records.get(&to).and_then(|record| record.after.clone()) else {
                continue;
            };
            // The inode number of a removed file is often reused for a new one.
            if self.is_older_than_command(&to)
                && self.can_return_to(from)
                && is_only_moved(&records, from, &to)
            {
                let covered = subtree(&records, from).chain(subtree(&records, &to));
                for path in covered.map(|record| record.path.clone()).collect::<Vec<_>>() {
                    records.remove(&path);
                }
                let record = Record::new(to.clone(), Some(node.clone()), Some(node));
                moves.push((to, Record { from: Some(from.clone()), ..record }));
            }
        }
        records.extend(moves);
        records.into_values().collect()
    }

    /// Whether `path` is free, and no file or link has taken the place of a folder above it.
    fn can_return_to(&self, path: &RootPath) -> bool {
        let is_folder_or_gone = |folder: RootPath| {
            self.after
                .get(&folder)
                .is_none_or(|entry| entry.node.as_ref().is_some_and(Node::is_folder))
        };
        !self.after.contains_key(path) && self.root.folders(path).all(is_folder_or_gone)
    }
}

/// Whether all that was at `from` is at `to`, unchanged, and nothing else is.
fn is_only_moved(records: &Records, from: &RootPath, to: &RootPath) -> bool {
    let old = subtree(records, from)
        .map(|record| (record.path.0.strip_prefix(&from.0).ok(), &record.before));
    let new =
        subtree(records, to).map(|record| (record.path.0.strip_prefix(&to.0).ok(), &record.after));
    old.eq(new)
}

fn subtree<'a>(records: &'a Records, top: &'a RootPath) -> impl Iterator<Item = &'a Record> {
    (records.range::<RootPath, _>(top..).map(|(_, record)| record))
        .take_while(|record| record.path.0.starts_with(&top.0))
}
