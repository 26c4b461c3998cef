//! Recovery of a change that a kill or a power cut interrupted.
//!
//! A journal can come with a cloned repository, so it is checked like any other input.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Component, Path};

use cap_std::fs::Dir;

use super::journal::{Abandoned, Journal, Line, NAME, Outcome, is_journal};
use super::operation::Operation;
use super::rollback::Rollback;
use crate::fs::disk::{Root, RootPath};
use crate::fs::error::{list, quoted};

/// Completes or rolls back the change whose journal is in `folder`. If there is one, returns what was
/// done, or why it was left alone. The history knows that the change was to `announced`. The caller
/// holds the lock.
pub(crate) fn recover(
    root: &Root,
    (folder, folder_path): (&Dir, &Path),
    allow_git_changes: bool,
    announced: &HashSet<&RootPath>,
) -> Option<Result<String, String>> {
    let outcome = Journal::find(folder).transpose()?.and_then(|abandoned| {
        check_paths(root, &abandoned, allow_git_changes, announced)?;
        finish_or_roll_back(root, abandoned)
    });
    let outcome = outcome.map_err(|cause| {
        format!(
            "`{}` cannot be used to recover an interrupted change: {cause}. It is left in place, and changes of several \
             files are refused until it is recovered or removed.",
            folder_path.join(NAME).display()
        )
    });
    let (Ok(report) | Err(report)) = &outcome;
    tracing::warn!("{report}");
    Some(outcome)
}

fn check_paths(
    root: &Root,
    abandoned: &Abandoned,
    allow_git_changes: bool,
    announced: &HashSet<&RootPath>,
) -> io::Result<()> {
    let check = |path: &RootPath, is_well_named: bool| {
        let is_plain = path
            .0
            .components()
            .all(|part| !matches!(part, Component::ParentDir | Component::CurDir));
        // A copied journal may name only paths in the tree that it was copied with.
        let is_inside = !path.0.has_root() || (abandoned.is_original && root.is_writable(path));
        if is_well_named && is_plain && is_inside {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it names `{:.200}`, which these tools may not change",
            path.to_string()
        )))
    };
    let references = crate::roots::protected::References::default();
    let may_change = |path: &RootPath| {
        let (absolute, allow_git) =
            (root.absolute(path), abandoned.is_original && allow_git_changes);
        announced.contains(path)
            || (!root.is_hidden(&path.0)
                && root.roots.check_unprotected(&absolute, allow_git, &references).is_ok())
    };
    abandoned.lines.iter().try_for_each(|line| match line {
        Line::TempFolder(folder) => check(folder, true),
        Line::Prune(folder) => check(folder, may_change(folder)),
        Line::Step(operation) => {
            if matches!(operation, Operation::Place { .. }) && !abandoned.is_original {
                // The temporary files are the only copies.
                return Err(io::Error::other("it was copied from elsewhere while it moved files"));
            }
            let is_users =
                |path: &RootPath| !root.holds_root(path) && !is_journal(path) && may_change(path);
            operation.paths().try_for_each(|path| check(path, is_users(path)))?;
            operation.temporaries().try_for_each(|path| check(path, abandoned.id.owns(path)))
        }
        Line::End(_) => Ok(()),
    })
}

fn finish_or_roll_back(root: &Root, abandoned: Abandoned) -> io::Result<String> {
    let Abandoned { mut journal, id, is_original, lines } = abandoned;
    let (mut temp_folders, mut operations, mut to_prune, mut end) =
        (BTreeSet::new(), Vec::new(), Vec::new(), None);
    for line in lines {
        match line {
            Line::TempFolder(folder) => drop(temp_folders.insert(folder)),
            Line::Step(operation) => operations.push(operation),
            Line::Prune(folder) => to_prune.push(folder),
            Line::End(outcome) => end = Some(outcome),
        }
    }

    let mut conflicts = Vec::new();
    if end.is_none() && !operations.is_empty() {
        let rollback = Rollback::run(root, &operations, is_original);
        if let Some(failure) = rollback.failure {
            return Err(io::Error::other(failure));
        }
        conflicts = rollback.conflicts;
        // On a full disk, removing the temporary files matters more than this line.
        let _best_effort = journal.end(Outcome::Old);
    }

    for folder in &temp_folders {
        if root.has_real_parent(&id.temporary(folder, 0))? {
            for temporary in root.children(folder)?.iter().filter(|path| id.owns(path)) {
                root.remove_file(temporary)?;
            }
        }
    }
    if end == Some(Outcome::New) {
        for folder in &to_prune {
            root.prune(folder);
        }
    }
    root.sync_folders(temp_folders.into_iter().chain(to_prune));
    journal.remove()?;

    let paths = quoted(operations.iter().map(Operation::path));
    let summary = match end {
        _ if operations.is_empty() => {
            "A change was interrupted. No file is half changed".to_owned()
        }
        Some(Outcome::New) => {
            format!("A change to {paths} was interrupted at its end. It is complete")
        }
        _ if conflicts.is_empty() => {
            format!("A change to {paths} was interrupted. It is taken back")
        }
        _ => format!("A change to {paths} was interrupted. It is taken back only in part"),
    };
    let conflicts = list(conflicts.into_iter(), " ");
    Ok(format!("{summary}, and its temporary files are removed. {conflicts}").trim_end().to_owned())
}
