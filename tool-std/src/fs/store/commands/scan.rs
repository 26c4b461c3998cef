//! Finds where the tree differs from its index.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use cap_std::fs::Metadata;
use tool_core::Context;

use super::index::Index;
use super::watch::Watcher;
use crate::fs::store::root::Root;
use crate::fs::store::{Entry, EntryKind, RootPath, Walk};

const MAX_ENTRIES: usize = 500_000;

#[derive(Default)]
pub(super) struct Differences {
    pub(super) gone: Vec<RootPath>,
    /// New or changed paths, with their metadata if they are covered.
    pub(super) changed: Vec<(RootPath, Option<Metadata>)>,
}

impl Differences {
    pub(super) fn is_empty(&self) -> bool {
        self.gone.is_empty() && self.changed.is_empty()
    }

    /// Looks at every path.
    pub(super) fn from_full_scan(
        index: &Index,
        root: &Root,
        watch: Option<&Watcher>,
        cx: &Context,
    ) -> io::Result<Self> {
        let (current, changed): (Vec<_>, Vec<_>) =
            (walk(root, watch, cx)?.into_iter()).partition(|(path, now)| {
                index.get(path).is_some_and(|entry| entry.is_current(now.as_ref()))
            });
        let mut gone = Vec::new();
        if current.len() != index.len() {
            let found: HashSet<_> = current.iter().chain(&changed).map(|(path, _)| path).collect();
            gone.extend(index.keys().filter(|path| !found.contains(path)).cloned());
        }
        Ok(Self { gone, changed })
    }

    /// Looks only at the files that `watch` reports. `None` if that is not enough.
    pub(super) fn from_events(
        index: &Index,
        root: &Root,
        watch: &Watcher,
        cx: &Context,
    ) -> Option<Self> {
        let (mut differences, mut new_files) = (Self::default(), HashMap::<_, HashSet<_>>::new());
        for path in watch.touched_files()?.iter().map(|absolute| root.key(absolute)) {
            if path.0.ends_with(".gitignore") || path.0.ends_with(".git") {
                return None;
            }
            match (index.get(&path), root.metadata(&path.0).ok()?) {
                (None, Some(_)) => drop(new_files.entry(path.parent()).or_default().insert(path)),
                (Some(_), None) => differences.gone.push(path),
                (Some(entry), Some(now))
                    if entry.node.is_some() && !entry.is_current(Some(&now)) =>
                {
                    watch.add(root.path(), &path.0, &now);
                    differences.changed.push((path, Some(now)));
                }
                _ => {}
            }
        }
        // Only a walk knows whether a new file is ignored.
        for (folder, files) in new_files {
            // A folder stays watched when it comes to be ignored.
            if root.holds_root(&folder)
                || index.get(&folder).is_some_and(|entry| entry.node.is_some())
            {
                let mut walk = Walk::new(root, &folder, cx).ok()?;
                (walk.max_depth, walk.shows_named_folder) = (1, false);
                let parts = walk.run(Vec::new, |found, entry| {
                    if files.contains(&entry.path) {
                        let metadata = watch_entry(root, Some(watch), &entry);
                        found.push((entry.path, metadata));
                    }
                });
                differences.changed.extend(parts.ok()?.into_iter().flatten());
            }
        }
        (index.len() + differences.changed.len() <= MAX_ENTRIES).then_some(differences)
    }
}

/// The metadata of an entry that is covered, which is watched from now on.
fn watch_entry(root: &Root, watch: Option<&Watcher>, entry: &Entry<'_>) -> Option<Metadata> {
    let metadata =
        (!entry.ignored && entry.kind != EntryKind::Special).then(|| entry.metadata())??;
    watch.inspect(|watch| watch.add(root.path(), &entry.path.0, &metadata));
    Some(metadata)
}

/// Every path in the writable roots, with its metadata if it is covered.
fn walk(
    root: &Root,
    watch: Option<&Watcher>,
    cx: &Context,
) -> io::Result<Vec<(RootPath, Option<Metadata>)>> {
    let roots = root.roots.writable();
    let is_outermost =
        |inner: &&PathBuf| !roots.iter().any(|outer| outer != *inner && inner.starts_with(outer));
    let mut found = Vec::new();
    for start in roots.iter().filter(is_outermost).map(|folder| root.key(folder)) {
        let failed = |error: tool_core::ToolError| io::Error::other(error.message().to_owned());
        let top = root.existing(&start).map_err(failed)?;
        watch.inspect(|watch| watch.add(root.path(), &start.0, &top));
        let parts = Walk::new(root, &start, cx).map_err(failed)?.run(Vec::new, |found, entry| {
            let metadata = watch_entry(root, watch, &entry);
            // An added root can contain the main one, whose files have relative paths.
            let path = if start.0.is_relative() { entry.path } else { root.key(&entry.path.0) };
            if found.len() <= MAX_ENTRIES && !path.as_bytes().is_empty() {
                found.push((path, metadata));
            }
        });
        found.extend(parts.map_err(failed)?.into_iter().flatten());
    }
    if found.len() > MAX_ENTRIES {
        return Err(io::Error::other(format!(
            "the roots hold more than {MAX_ENTRIES} files that are not ignored"
        )));
    }
    Ok(found)
}
