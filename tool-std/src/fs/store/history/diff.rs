//! From the entries that a scan has changed to the records of a step.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::index::{Cover, Entry, Index};
use super::step::{PathChange, Record, Step};
use crate::fs::disk::{Root, RootPath};

/// Fills `step` with what leads from `index` to `index` with these changes.
pub(super) fn step(
    root: &Root,
    index: &Index,
    changes: &[(RootPath, Option<Entry>)],
    mut step: Step,
) -> Step {
    let changes: BTreeMap<_, _> = changes.iter().map(|(path, new)| (path, new.as_ref())).collect();
    let old = |path: &RootPath| index.get(path);
    let new = |path: &RootPath| changes.get(path).copied().unwrap_or_else(|| old(path));
    let id = |entry: Option<&Entry>| entry?.id;

    // A path can also come into view with a root that is scanned for the first time, or leave it
    // because its folder is not covered.
    let is_hiding = |folder: RootPath| {
        let is_uncovered = |entry: Option<&Entry>| entry.is_some_and(|entry| !entry.is_covered());
        is_uncovered(old(&folder))
            || (is_uncovered(new(&folder)) && id(old(&folder)) == id(new(&folder)))
    };
    let mut known_roots = root.outermost();
    known_roots.retain(|top| old(top).is_some());
    let has_changed = |path: &&RootPath| {
        known_roots.iter().any(|top| root.holds(top, path))
            && (new(path).is_some() || !root.folders(path).any(is_hiding))
    };
    let paths: Vec<_> = changes.keys().copied().filter(has_changed).collect();

    // A covered folder counts as removed and made again, and what is in it moves on its own.
    let movable =
        |entry: Option<&Entry>| id(entry.filter(|it| !it.node.is_folder() || !it.is_covered()));
    let replaced = || paths.iter().copied().filter(|path| id(old(path)) != id(new(path)));
    let mut departed: HashMap<_, _> =
        replaced().filter_map(|path| Some((movable(old(path))?, path))).collect();
    let moved_from: HashMap<_, _> = replaced()
        .filter_map(|path| Some((path, departed.remove(&movable(new(path))?)?)))
        .collect();
    let moved_to: HashMap<_, _> = moved_from.iter().map(|(to, from)| (*from, *to)).collect();

    // What came from an ignored folder or from outside may be the only copy, so no undo removes it.
    let known = LazyCell::new(|| index.iter().map(|(_, entry)| entry.id).collect::<HashSet<_>>());
    let started = step.started.unwrap_or(0);
    let was_moved_in =
        |entry: &&Entry| entry.was_created_before(started) && !known.contains(&entry.id);

    let mut by_path = BTreeMap::new();
    for &path in &paths {
        let (from, to) = (moved_from.get(path), moved_to.get(path));
        let stayed = new(path).filter(|_| id(old(path)) == id(new(path)));
        let is_touched =
            old(path).zip(stayed).is_some_and(|(was, now)| was.may_be_only_touched(now));
        let moved_in = new(path).filter(|_| stayed.is_none()).filter(was_moved_in);
        if is_touched || (old(path).is_none() && moved_in.is_some()) {
            step.uncovered.push(path.clone());
            continue;
        }
        step.moved_in.extend(moved_in.filter(|it| !it.node.is_folder()).map(|_| path.clone()));
        let now = to.and_then(|to| new(to)).or(stayed);
        step.uncovered.extend(removed_uncovered(path, old(path), now));
        let node = |entry: Option<&Entry>, is_moved| {
            entry.filter(|entry| is_moved || entry.is_covered()).map(|entry| entry.node.clone())
        };
        let (before, after) = (node(old(path), to.is_some()), node(new(path), from.is_some()));
        by_path.insert(path.clone(), PathChange { before, after, from: from.copied().cloned() });
    }
    Step { records: Record::all(&by_path), ..step }
}

/// What has gone of an entry that is not covered. `now` is the same folder, wherever it is.
fn removed_uncovered(path: &RootPath, was: Option<&Entry>, now: Option<&Entry>) -> Vec<RootPath> {
    match (was.map(|was| &was.cover), now.map(|now| &now.cover)) {
        (Some(Cover::Place(_)), None) => vec![path.clone()],
        (Some(Cover::Place(Some(names))), Some(Cover::Place(Some(left)))) => {
            let left: HashSet<_> = left.iter().collect();
            let removed = names.iter().filter(|name| !left.contains(name));
            removed.map(|name| RootPath(path.0.join(name))).collect()
        }
        _ => Vec::new(),
    }
}
