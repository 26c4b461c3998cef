//! Finds the protected paths in the roots, and reads what they hold.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, DirEntry, Metadata};
use std::mem;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::disk::{self, Content, Unlocked};
use crate::roots::git::Repository;
use crate::roots::protected::{IN_GIT_DIR, is_settings};
use crate::roots::{Roots, git};

/// Where agents and editors keep their records among their settings. Those change all the time.
const RECORDS: &[&str] = &["extensions", "projects", "sessions", "worktrees"];
/// Some disks keep times this coarsely, so a later change may not show in a newer one.
const TIME_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// An agent's or an editor's settings, or a path that the host or a setting names.
    Settings,
    Hooks,
    GitConfig,
    /// A `.git` or `commondir` that leads to a folder which is scanned too.
    Pointer,
    StrayPointer,
}

/// The number of an inode is soon used again, but not with the same time of creation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId {
    device: u64,
    pub(super) inode: u64,
    created: Option<SystemTime>,
}

impl FileId {
    pub(super) fn at(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self { device: found.dev(), inode: found.ino(), created: found.created().ok() })
    }
}

pub(super) struct Protected {
    pub(super) role: Role,
    pub(super) id: FileId,
    /// By their paths from here, so the empty path is for this one itself.
    pub(super) contents: BTreeMap<PathBuf, Arc<Content>>,
}

pub(super) type Snapshot = BTreeMap<PathBuf, Protected>;

/// What was read before is used again while its time of change is the same.
#[derive(Default)]
pub(super) struct Scanner {
    listings: Memo<Listing>,
    contents: Memo<Content>,
}

/// The names in a folder that matter here.
#[derive(Default)]
struct Listing {
    subfolders: Vec<OsString>,
    protected: Vec<(OsString, Role)>,
    is_git_dir: bool,
}

impl Scanner {
    /// Returns what is protected in the roots, in their `repositories` and at the paths `named`, and the folders whose
    /// settings may name further paths.
    pub(super) fn scan(
        &mut self,
        roots: &Roots,
        repositories: &[Repository],
        named: &[PathBuf],
    ) -> (Snapshot, Vec<PathBuf>) {
        let (mut found, mut git_dirs, mut projects) = (Vec::new(), HashSet::new(), Vec::new());
        let mut unlocked = Vec::new();
        let mut folders = roots.writable().to_vec();
        let outside = repositories.iter().filter(|it| !roots.is_writable(&it.common_dir));
        folders.extend(outside.map(|it| it.common_dir.clone()));
        folders.sort();
        folders.dedup();
        // These count even while a command has taken their `HEAD` away.
        let is_git_dir = |folder: &PathBuf| {
            folder.ends_with(".git")
                || repositories.iter().any(|it| [&it.git_dir, &it.common_dir].contains(&folder))
        };
        for top in &folders {
            let mut pending = vec![top.clone()];
            while let Some(folder) = pending.pop() {
                let Some(metadata) = enter(&folder, &mut unlocked) else { continue };
                let from_root = folder.strip_prefix(top).unwrap_or(&folder);
                let listing = self
                    .listings
                    .get(&folder, &metadata, || list(&folder, from_root, is_git_dir(&folder)));
                let subfolders = listing.subfolders.iter().map(|name| folder.join(name));
                pending.extend(
                    subfolders.filter(|inner| {
                        !roots.hidden().contains(inner) && !folders.contains(inner)
                    }),
                );
                found.extend(
                    listing.protected.iter().map(|(name, role)| (folder.join(name), *role)),
                );
                if listing.is_git_dir {
                    git_dirs.insert(folder);
                } else if !listing.protected.is_empty()
                    || listing.subfolders.iter().any(|name| name == ".git")
                {
                    projects.push(folder);
                }
            }
        }
        // These had no link above them when they were named, so one that is there now is new.
        let is_link = |path: &&Path| path.is_symlink();
        let named =
            named.iter().map(|path| path.ancestors().filter(is_link).last().unwrap_or(path));
        let named: Vec<_> =
            named.filter(|path| !found.iter().any(|(outer, _)| path.starts_with(outer))).collect();
        found.extend(named.into_iter().map(|path| (path.to_owned(), Role::Settings)));

        let mut snapshot = Snapshot::new();
        for (path, mut role) in found {
            let Some(id) = FileId::at(&path) else { continue };
            if role == Role::Pointer && !leads_to_any(&path, &git_dirs) {
                role = Role::StrayPointer;
            }
            if roots.is_covered(&path, &path) {
                let contents = self.read_all(roots, &path, role, &mut unlocked);
                snapshot.insert(path, Protected { role, id, contents });
            }
        }
        self.listings.forget_unused();
        self.contents.forget_unused();
        (snapshot, projects)
    }

    fn read_all(
        &mut self,
        roots: &Roots,
        top: &Path,
        role: Role,
        unlocked: &mut Vec<Unlocked>,
    ) -> BTreeMap<PathBuf, Arc<Content>> {
        let (mut contents, mut pending) = (BTreeMap::new(), vec![top.to_owned()]);
        while let Some(path) = pending.pop() {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if enter(&path, unlocked).is_some() {
                let is_exempt = |inner: &Path, is_folder: bool| match inner.extension() {
                    _ if role == Role::Settings
                        && RECORDS.iter().any(|name| *inner == top.join(name)) =>
                    {
                        true
                    }
                    Some(extension) if extension == "sample" || extension == "jsonl" => !is_folder,
                    _ => !roots.is_covered(top, inner),
                };
                let entries = fs::read_dir(&path).into_iter().flatten().flatten();
                // This spares a look-up for each of Git's sample hooks.
                let is_folder = |entry: &DirEntry| {
                    !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir()
                };
                let entries = entries.filter(|entry| !is_exempt(&entry.path(), is_folder(entry)));
                pending.extend(entries.map(|entry| entry.path()));
            }
            let content = self.contents.get(&path, &metadata, || read(&path, &metadata));
            contents.insert(path.strip_prefix(top).unwrap_or(&path).to_owned(), content);
        }
        contents
    }
}

/// The metadata of a folder. If the user has locked it, it is opened until `unlocked` is dropped.
fn enter(path: &Path, unlocked: &mut Vec<Unlocked>) -> Option<Metadata> {
    let metadata = path.symlink_metadata().ok().filter(Metadata::is_dir)?;
    if metadata.mode() & 0o500 != 0o500 {
        unlocked.extend(Unlocked::new(path));
    }
    Some(metadata)
}

fn list(folder: &Path, from_root: &Path, is_git_dir: bool) -> Listing {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries =
        entries.map(|it| (it.file_name(), it.file_type().is_ok_and(|kind| kind.is_dir())));
    let entries: Vec<_> = entries.collect();
    let has = |wanted: &str| entries.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let is_git_dir =
        is_git_dir || (has("HEAD") && (has("commondir") || (has("objects") && has("refs"))));
    let mut listing = Listing { is_git_dir, ..Listing::default() };
    for (name, is_folder) in entries {
        let part = IN_GIT_DIR.iter().find(|part| is_git_dir && name.eq_ignore_ascii_case(part));
        let role = match part.copied() {
            Some("hooks") => Role::Hooks,
            Some("commondir") => Role::Pointer,
            Some(_) => Role::GitConfig,
            None if is_settings(from_root, &name) => Role::Settings,
            None if !is_folder && name.eq_ignore_ascii_case(".git") => Role::Pointer,
            None => {
                listing.subfolders.extend(is_folder.then_some(name));
                continue;
            }
        };
        listing.protected.push((name, role));
    }
    listing
}

fn leads_to_any(pointer: &Path, git_dirs: &HashSet<PathBuf>) -> bool {
    let target = if pointer.is_dir() { pointer.canonicalize().ok() } else { git::pointer(pointer) };
    // Git writes `commondir` only in `worktrees/NAME`.
    let is_usual = |target: &PathBuf| {
        !pointer.ends_with("commondir") || pointer.starts_with(target.join("worktrees"))
    };
    target.filter(is_usual).is_some_and(|target| git_dirs.contains(&target))
}

fn read(path: &Path, metadata: &Metadata) -> Content {
    let content = match metadata.file_type() {
        kind if kind.is_dir() => Some(Content::Folder),
        kind if kind.is_symlink() => fs::read_link(path).ok().map(Content::Link),
        kind if kind.is_file() => {
            let (mode, has_hard_link) = (metadata.mode() & 0o777, metadata.nlink() > 1);
            disk::read(path).map(|bytes| Content::File { bytes, mode, has_hard_link })
        }
        _ => None,
    };
    content.unwrap_or(Content::Other((metadata.ctime(), metadata.ctime_nsec())))
}

/// An inode's number and its time of change.
type Stamp = (u64, i64, i64);

struct Memo<T> {
    earlier: HashMap<OsString, (Stamp, Arc<T>)>,
    used: HashMap<OsString, (Stamp, Arc<T>)>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { earlier: HashMap::new(), used: HashMap::new() }
    }
}

impl<T> Memo<T> {
    fn get(&mut self, path: &Path, metadata: &Metadata, read: impl FnOnce() -> T) -> Arc<T> {
        let stamp = (metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        if let Some((path, (earlier, value))) = self.earlier.remove_entry(path.as_os_str())
            && earlier == stamp
        {
            self.used.insert(path, (stamp, Arc::clone(&value)));
            return value;
        }
        let age = UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .saturating_sub(Duration::from_secs(stamp.1.unsigned_abs()));
        let value = Arc::new(read());
        if age > TIME_STEP {
            self.used.insert(path.into(), (stamp, Arc::clone(&value)));
        }
        value
    }

    fn forget_unused(&mut self) {
        mem::swap(&mut self.earlier, &mut self.used);
        self.used.clear();
    }
}
