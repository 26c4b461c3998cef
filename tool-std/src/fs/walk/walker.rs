//! The walk itself.
//!
//! The rules are `ignore`'s, but its walker is not used: that opens folders by
//! path, so a link could lead it out of the root. Here folders are opened through the handle.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use tool_core::Context;

use super::listing::{EntryKind, Names, list};
use super::queue;
use super::rules::{MAX_FILE_BYTES, Rules};
use crate::fs::disk::{Root, RootPath, os};
use crate::fs::error::{Result, cannot_read, check_cancelled};
use crate::lock::lock;
use crate::roots::git;

const IGNORE_FILE: &str = ".gitignore";
const GIT: &str = ".git";
/// A large folder is shared among the threads in parts of this many entries.
const BATCH: usize = 32;

pub(crate) struct Entry<'a> {
    pub(crate) path: RootPath,
    pub(crate) kind: EntryKind,
    /// It is `.git`, or Git ignores it.
    pub(crate) ignored: bool,
    /// 1 for what is directly in the folder where the walk starts.
    pub(crate) depth: usize,
    walk: &'a Walk<'a>,
    rules: &'a Rules,
    /// Its folder and its name there, or `None` if the walk starts at this file.
    listed: Option<(&'a Dir, &'a OsStr)>,
}

impl Entry<'_> {
    pub(crate) fn open(&self) -> io::Result<impl Read + use<>> {
        let listed = self.listed.map(|(folder, name)| (folder, Path::new(name)));
        let (folder, name) = listed.unwrap_or_else(|| self.walk.root.locate(&self.path.0));
        folder.open_with(name, &self.walk.read_options)
    }

    pub(crate) fn size(&self) -> Option<u64> {
        Some(self.metadata().ok()?.len())
    }

    pub(crate) fn metadata(&self) -> io::Result<Metadata> {
        let (folder, name) = self.listed.ok_or(io::ErrorKind::NotFound)?;
        folder.symlink_metadata(name)
    }

    pub(crate) fn link_target(&self) -> Option<PathBuf> {
        self.walk.root.read_link(&self.path).ok()
    }

    /// Whether this folder's own rules ignore all that is in it, and Git tracks none of that.
    pub(crate) fn ignores_itself(&self) -> bool {
        let folder = self.walk.root.absolute(&self.path);
        let file = git::read_bytes(&folder.join(IGNORE_FILE), MAX_FILE_BYTES).unwrap_or_default();
        String::from_utf8_lossy(&file).lines().next_back() == Some("*")
            && !self.rules.is_tracked(&folder)
    }
}

pub(crate) struct Walk<'a> {
    root: &'a Root,
    start: &'a RootPath,
    pub(crate) start_kind: EntryKind,
    pub(crate) max_depth: usize,
    /// Whether the rules are for folders alone, which saves matching each file.
    pub(crate) ignores_only_folders: bool,
    cx: &'a Context,
    read_options: OpenOptions,
    unreadable: Mutex<Vec<RootPath>>,
    cut_ignore_file: OnceLock<RootPath>,
}

struct Folder {
    path: PathBuf,
    absolute: PathBuf,
    depth: usize,
    rules: Rules,
}

impl Folder {
    /// Whether a rule excludes this entry, and whether Git therefore ignores it.
    fn judge(&self, name: &OsStr, kind: EntryKind) -> (bool, bool) {
        if self.rules.is_empty() {
            return (false, false);
        }
        let path = self.absolute.join(name);
        let is_excluded = self.rules.exclude(&path, kind == EntryKind::Folder);
        (is_excluded, is_excluded && !self.rules.is_tracked(&path))
    }

    fn ignores_all(&self, entries: &Names) -> bool {
        entries.iter().all(|(name, kind)| name == IGNORE_FILE || self.judge(name, *kind).1)
    }
}

enum Job {
    List(Folder),
    ShowEntries(Arc<(Folder, Dir)>, Names),
}

impl<'a> Walk<'a> {
    pub(crate) fn new(root: &'a Root, start: &'a RootPath, cx: &'a Context) -> Result<Self> {
        let start_kind = root.existing(start)?.file_type().into();
        if start_kind == EntryKind::Folder {
            let (dir, inside) = root.locate(&start.0);
            dir.read_dir(inside).map_err(|cause| cannot_read(start, cause))?;
        }
        Ok(Self {
            root,
            start,
            start_kind,
            max_depth: usize::MAX,
            ignores_only_folders: false,
            cx,
            read_options: os::read_options(),
            unreadable: Mutex::default(),
            cut_ignore_file: OnceLock::new(),
        })
    }

    /// The folders that could not be listed.
    pub(crate) fn unreadable_folders(&self) -> Vec<RootPath> {
        lock(&self.unreadable).clone()
    }

    /// A `.gitignore` that exceeded a limit, so that some of its rules were skipped.
    pub(crate) fn cut_ignore_file(&self) -> Option<&RootPath> {
        self.cut_ignore_file.get()
    }

    /// Shows every entry to `visit`, in no order, and returns the state of each thread. Ignored
    /// folders are not entered.
    pub(crate) fn run<S: Send>(
        &self,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Entry<'_>) + Sync,
    ) -> Result<Vec<S>> {
        self.run_entering(new_state, |state, entry| {
            let enters = !entry.ignored;
            visit(state, entry);
            enters
        })
    }

    /// As `run`, but a folder is entered if `visit` returns true.
    pub(crate) fn run_entering<S: Send>(
        &self,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Entry<'_>) -> bool + Sync,
    ) -> Result<Vec<S>> {
        let states = if self.start_kind == EntryKind::Folder {
            let absolute = self.root.absolute(self.start);
            let rules = self.rules_above(&absolute);
            let first = Job::List(Folder { path: self.start.0.clone(), absolute, depth: 1, rules });
            queue::run(first, new_state, |state, job, jobs| {
                self.work(job, jobs, |entry| visit(state, entry));
            })
        } else {
            let mut state = new_state();
            let (path, kind, rules) = (self.start.clone(), self.start_kind, &Rules::default());
            visit(
                &mut state,
                Entry { path, kind, ignored: false, depth: 0, walk: self, rules, listed: None },
            );
            vec![state]
        };
        check_cancelled(self.cx)?;
        Ok(states)
    }

    fn work(&self, job: Job, jobs: &mut Vec<Job>, mut visit: impl FnMut(Entry<'_>) -> bool) {
        if self.cx.is_cancelled() {
            return;
        }
        let (opened, entries) = match job {
            Job::ShowEntries(opened, entries) => (opened, entries),
            Job::List(mut folder) => {
                let (root, inside) = self.root.locate(&folder.path);
                let Ok((dir, mut entries)) = list(root, inside) else {
                    return lock(&self.unreadable).push(RootPath(folder.path));
                };
                let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
                self.enter(&mut folder.rules, &folder.absolute, holds);
                let is_named = folder.depth == 1 && self.root.depth(&folder.path) > 0;
                if is_named && folder.ignores_all(&entries) {
                    folder.rules = Rules::default();
                }
                let opened = Arc::new((folder, dir));
                while entries.len() > BATCH {
                    let batch = entries.split_off(entries.len() - BATCH);
                    jobs.push(Job::ShowEntries(Arc::clone(&opened), batch));
                }
                (opened, entries)
            }
        };
        let (folder, dir) = &*opened;
        for &(ref name, kind) in &entries {
            let mut path = PathBuf::with_capacity(folder.path.as_os_str().len() + 1 + name.len());
            path.extend([folder.path.as_os_str(), name]);
            let is_folder = kind == EntryKind::Folder;
            if is_folder && self.root.is_hidden(&path) && !self.root.is_hidden(&folder.path) {
                continue;
            }
            let is_judged = is_folder || !self.ignores_only_folders;
            let (excludes_all, ignored) =
                if is_judged { folder.judge(name, kind) } else { (false, false) };
            let below = (is_folder && folder.depth < self.max_depth).then(|| path.clone());
            let enters = visit(Entry {
                path: RootPath(path),
                kind,
                ignored: ignored || name == GIT,
                depth: folder.depth,
                walk: self,
                rules: &folder.rules,
                listed: Some((dir, name)),
            });
            if let Some(path) = below.filter(|_| enters) {
                let (absolute, mut rules) = (folder.absolute.join(name), folder.rules.clone());
                rules.excludes_all = excludes_all;
                jobs.push(Job::List(Folder { path, absolute, depth: folder.depth + 1, rules }));
            }
        }
    }

    /// The rules from the top of the repository, or else from the root, down to `start`.
    fn rules_above(&self, start: &Path) -> Rules {
        let root = &*self.root.absolute(&self.root.top_of(self.start));
        let top = root.ancestors().find(|folder| folder.join(GIT).exists()).unwrap_or(root);
        let folders: Vec<_> = start.ancestors().take_while(|f| f.starts_with(top)).collect();
        let mut rules = Rules::default();
        for folder in folders.into_iter().rev() {
            if root.starts_with(folder) && rules.exclude(folder, true) {
                rules.excludes_all = true;
                // A root in a wholly ignored folder is not part of that repository's work.
                if !rules.is_tracked(folder) {
                    rules = Rules::default();
                }
            }
            if folder != start {
                self.enter(&mut rules, folder, |name| folder.join(name).symlink_metadata().is_ok());
            }
        }
        rules
    }

    /// Adds the rules of the folder at this absolute path.
    fn enter(&self, rules: &mut Rules, folder: &Path, holds: impl Fn(&str) -> bool) {
        if holds(GIT) {
            *rules = Rules::of_repository(folder);
        }
        let file = folder.join(IGNORE_FILE);
        // As in git, an ignore file is skipped if it is a link or cannot be read.
        if holds(IGNORE_FILE)
            && !file.is_symlink()
            && let Some(bytes) = git::read_bytes(&file, MAX_FILE_BYTES + 1)
            && !rules.add(folder, &bytes)
        {
            self.cut_ignore_file.get_or_init(|| self.root.key(&file));
        }
    }
}
