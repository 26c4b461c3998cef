//! Recovery of a change that a kill or a power cut interrupted.
//!
//! A journal can come with a cloned repository, so it is checked like any other input.

use std::collections::BTreeSet;
use std::io;
use std::path::Component;

use super::journal::{Abandoned, Journal, Line, NAME, Outcome};
use super::rollback::Rollback;
use crate::fs::error::list;
use crate::fs::store::RootPath;
use crate::fs::store::root::Root;

/// Completes or rolls back an interrupted change. If there is one, returns what was done, or why it
/// was left alone. The caller holds the lock.
pub(in crate::fs::store) fn recover(
    root: &Root,
    allow_git_changes: bool,
) -> Option<Result<String, String>> {
    let outcome = Journal::find(root).transpose()?.and_then(|abandoned| {
        check_paths(root, &abandoned, allow_git_changes)?;
        finish_or_roll_back(root, abandoned)
    });
    let outcome = outcome.map_err(|cause| {
        format!(
            "`{}` cannot be used to recover an interrupted change: {cause}. It is left in place, and changes of several \
             files are refused until it is recovered or removed.",
            root.path().join(NAME).display()
        )
    });
    let (Ok(report) | Err(report)) = &outcome;
    tracing::warn!("{report}");
    Some(outcome)
}

fn check_paths(root: &Root, abandoned: &Abandoned, allow_git_changes: bool) -> io::Result<()> {
    let check = |path: &RootPath, is_well_named: bool| {
        let is_plain = path
            .0
            .components()
            .all(|part| !matches!(part, Component::ParentDir | Component::CurDir));
        // A copied journal may name only paths in the tree that it was copied with.
        let is_inside = !path.0.has_root() || (abandoned.is_original && root.is_writable(path));
        let may_change = !root.is_in_git(&path.0) || (abandoned.is_original && allow_git_changes);
        if is_well_named && is_plain && is_inside && may_change {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it names `{:.200}`, which these tools may not change",
            path.to_string()
        )))
    };
    abandoned.lines.iter().try_for_each(|line| match line {
        Line::TempFolder(folder) | Line::Prune(folder) => check(folder, true),
        Line::Step(step) => {
            let is_users = |path: &RootPath| !root.holds_root(path) && !is_journal(path);
            step.paths().try_for_each(|path| check(path, is_users(path)))?;
            step.temporaries().try_for_each(|path| check(path, abandoned.id.owns(path)))
        }
        Line::End(_) => Ok(()),
    })
}

/// Whether `path` would be the journal of a toolbox rooted in its folder.
pub(in crate::fs::store) fn is_journal(path: &RootPath) -> bool {
    path.0.file_name().is_some_and(|name| name.eq_ignore_ascii_case(NAME))
}

fn finish_or_roll_back(root: &Root, abandoned: Abandoned) -> io::Result<String> {
    let Abandoned { mut journal, id, is_original, lines } = abandoned;
    let (mut temp_folders, mut steps, mut to_prune, mut end) =
        (BTreeSet::new(), Vec::new(), Vec::new(), None);
    for line in lines {
        match line {
            Line::TempFolder(folder) => drop(temp_folders.insert(folder)),
            Line::Step(step) => steps.push(step),
            Line::Prune(folder) => to_prune.push(folder),
            Line::End(outcome) => end = Some(outcome),
        }
    }

    let mut conflicts = Vec::new();
    if end.is_none() && !steps.is_empty() {
        let rollback = Rollback::run(root, &steps, is_original);
        if let Some(failure) = rollback.failure {
            return Err(io::Error::other(failure));
        }
        conflicts = rollback.conflicts;
        // On a full disk, removing the temporary files matters more than this line.
        let _best_effort = journal.end(root, Outcome::Old);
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
    journal.remove(root)?;

    let paths = list(steps.iter().map(|step| format!("`{}`", step.path())), ", ");
    let summary = match end {
        _ if steps.is_empty() => "A change was interrupted. No file is half changed".to_owned(),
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
