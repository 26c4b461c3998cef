//! Bounds the space that all the roots in a state directory take together.
//!
//! Each root's folder has a running estimate of its size, so most steps count nothing.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, OpenOptions};

use super::commands::Commands;
use super::index;
use super::objects::Objects;
use super::state::{self, StateDir, if_found, size_on_disk};
use super::steps::{self, Steps};
use crate::fs::disk::{FolderLocks, Version, is_unlocked, os};

pub(super) const MAX_STEPS: usize = 2000;
const USAGE: &str = "usage";
const MAX_IDLE: Duration = Duration::from_hours(30 * 24);
/// Only a killed process leaves a temporary state directory behind.
const MAX_IDLE_IF_TEMPORARY: Duration = Duration::from_hours(1);

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) total: u64,
    pub(crate) max_file_bytes: u64,
}

impl Budget {
    /// What the copy of the tree may take, and also what one step may replace.
    pub(crate) fn share(self) -> u64 {
        self.total / 5 * 2
    }

    pub(crate) fn keeps(self, file_bytes: u64) -> bool {
        file_bytes <= self.max_file_bytes.min(self.share())
    }

    /// The other roots are counted again after a root has grown by this much.
    pub(super) fn slack(self) -> u64 {
        self.total / 64
    }

    /// Removes the roots that have expired, and then the oldest data until the rest fits.
    pub(super) fn enforce(self, own: &StateDir) -> io::Result<()> {
        let mut roots = other_roots(own)?;
        roots.sort_by_key(|(used, _)| *used);
        let total = roots.iter().map(|(_, folder)| usage(folder)).sum::<u64>() + usage(&own.folder);
        // Going well below the bound makes this rare.
        let is_full = total > self.total - 4 * self.slack();
        let mut excess = if is_full { total - (self.total - 8 * self.slack()) } else { 0 };
        for (_, folder) in &roots {
            if excess > 0
                && !folder.exists(state::PENDING)
                && let Some(_lock) = FolderLocks::try_exclusive(&[folder])
            {
                let before = usage(folder);
                shrink(
                    folder,
                    before.saturating_sub(excess),
                    Commands::open(folder)?.all()?.is_empty(),
                )?;
                excess = excess.saturating_sub(before.saturating_sub(usage(folder)));
            }
        }
        if excess > 0 || Steps::open(&own.folder)?.numbers()?.len() > MAX_STEPS {
            shrink(&own.folder, usage(&own.folder).saturating_sub(excess), false)?;
        }
        Ok(())
    }
}

pub(super) fn usage(folder: &Dir) -> u64 {
    folder.read_to_string(USAGE).ok().and_then(|bytes| bytes.trim().parse().ok()).unwrap_or(0)
}

/// Writes in place, since ext4 flushes a file that is truncated or renamed over another.
pub(super) fn set_usage(folder: &Dir, bytes: u64) -> io::Result<()> {
    let text = format!("{bytes:20}");
    os::check_size_limit(text.len() as u64)?;
    folder.open_with(USAGE, OpenOptions::new().write(true).create(true))?.write_all(text.as_bytes())
}

/// The folders that share the budget, each with the time of its last change. Expired ones go.
fn other_roots(own: &StateDir) -> io::Result<Vec<(SystemTime, Dir)>> {
    let mut roots = Vec::new();
    let max_idle = if own.is_temporary() { MAX_IDLE_IF_TEMPORARY } else { MAX_IDLE };
    for entry in own.path.parent().unwrap_or(Path::new("/")).read_dir()?.flatten() {
        let name = entry.file_name().into_string().unwrap_or_default();
        let is_ours = if own.is_temporary() {
            name.starts_with(state::TEMPORARY_PREFIX)
        } else {
            name.len() == 16 && Version::try_from(&*name).is_ok()
        };
        if is_ours
            && entry.path() != own.path
            && entry.file_type()?.is_dir()
            && let Ok(folder) = Dir::open_ambient_dir(entry.path(), cap_std::ambient_authority())
            && matches!(state::version(&folder), Ok(Some(state::VERSION)))
            && let Ok(used) = entry.metadata().and_then(|folder| folder.modified())
        {
            // A toolbox holds a shared lock on the marker for as long as it lives.
            let is_closed =
                || folder.open(state::MARKER).is_ok_and(|file| is_unlocked(&file.into_std()));
            if used.elapsed().is_ok_and(|idle| idle > max_idle) && is_closed() {
                if_found(std::fs::remove_dir_all(entry.path()))?;
            } else if !own.is_temporary() {
                roots.push((used, folder));
            }
        }
    }
    Ok(roots)
}

/// Keeps the copy of the tree and the newest steps that fit in `target` bytes, and removes all else.
/// The newest step and the copy always stay, unless the root `is_idle`.
fn shrink(folder: &Dir, target: u64, is_idle: bool) -> io::Result<()> {
    let (steps, objects, mut index) =
        (Steps::open(folder)?, Objects::open(folder)?, index::open(folder)?);
    let size =
        |folder: &Dir, name: &str| folder.metadata(name).map_or(0, |file| size_on_disk(file.len()));
    let names = state::names(&objects.folder)?;
    let mut unused: HashMap<_, _> =
        names.into_iter().map(|name| (name.clone(), size(&objects.folder, &name))).collect();
    let cost = |unused: &HashMap<String, u64>, versions: &[String]| -> u64 {
        versions.iter().filter_map(|version| unused.get(version)).sum()
    };

    index.load()?;
    let mut in_tree: Vec<_> =
        index.iter().filter_map(|(_, entry)| entry.node.version()).map(String::from).collect();
    if is_idle && cost(&unused, &in_tree) + size(folder, index::NAME) > target {
        folder.remove_file(index::NAME)?;
        in_tree.clear();
    }
    let mut total = size(folder, index::NAME) + size(folder, "reads.jsonl");
    total += in_tree.iter().filter_map(|version| unused.remove(version)).sum::<u64>();

    let mut is_full = false;
    for (age, number) in steps.numbers()?.into_iter().rev().enumerate() {
        let records = steps.read(number).unwrap_or_default().records;
        let replaced =
            records.iter().filter_map(|record| Some(record.replaced_file()?.version.into()));
        let (replaced, own): (Vec<String>, _) =
            (replaced.collect(), size(&steps.folder, &steps::file_name(number)));
        is_full |= age >= MAX_STEPS / 10 * 9 || total + own + cost(&unused, &replaced) > target;
        if !is_full || (age == 0 && !is_idle) {
            total +=
                own + replaced.iter().filter_map(|version| unused.remove(version)).sum::<u64>();
        } else if age > 0 {
            // The newest step stays even without its contents, so that no number is used twice.
            steps.folder.remove_file(steps::file_name(number))?;
        }
    }
    unused.keys().try_for_each(|name| objects.folder.remove_file(name))?;
    set_usage(folder, total)
}
