//! A parallel walk that honours `.gitignore`.
//!
//! The rules are `ignore`'s, but its walker is not used: that opens folders and ignore files by
//! path, so a link could lead it out of the root. Here everything is opened through the handle.

mod rules;

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use tool_core::Context;

use self::rules::{MAX_FILE_BYTES, Rules};
use super::listing::{EntryKind, Names, list};
use super::root::Root;
use super::{RootPath, os, queue};
use crate::fs::error::{Result, cannot_read, check_cancelled};

/// A glob is compiled by recursion, so one of any length could overflow the stack.
pub(in crate::fs) const MAX_GLOB_BYTES: usize = 1024;
const IGNORE_FILE: &str = ".gitignore";
const GIT: &str = ".git";
/// A large folder is shared among the threads in parts of this many entries.
const BATCH: usize = 32;

pub(in crate::fs) struct Entry<'a> {
    pub(in crate::fs) path: RootPath,
    pub(in crate::fs) kind: EntryKind,
    /// It is `.git`, or a `.gitignore` names it. Such a folder is not entered.
    pub(in crate::fs) ignored: bool,
    /// 1 for what is directly in the folder where the walk starts.
    pub(in crate::fs) depth: usize,
    walk: &'a Walk<'a>,
    /// Its folder and its name there, or `None` if the walk starts at this file.
    listed: Option<(&'a Dir, &'a OsStr)>,
}

impl Entry<'_> {
    pub(in crate::fs) fn open(&self) -> io::Result<impl Read + use<>> {
        let listed = self.listed.map(|(folder, name)| (folder, Path::new(name)));
        let (folder, name) = listed.unwrap_or_else(|| self.walk.root.locate(&self.path.0));
        folder.open_with(name, &self.walk.read_options)
    }

    pub(in crate::fs) fn size(&self) -> Option<u64> {
        Some(self.metadata()?.len())
    }

    pub(super) fn metadata(&self) -> Option<Metadata> {
        let (folder, name) = self.listed?;
        folder.symlink_metadata(name).ok()
    }

    pub(in crate::fs) fn link_target(&self) -> Option<PathBuf> {
        self.walk.root.read_link(&self.path).ok()
    }
}

pub(in crate::fs) struct Walk<'a> {
    root: &'a Root,
    start: &'a RootPath,
    pub(in crate::fs) start_kind: EntryKind,
    pub(in crate::fs) max_depth: usize,
    /// Whether to show the start folder's content even if all of it is ignored.
    pub(super) shows_named_folder: bool,
    cx: &'a Context,
    read_options: OpenOptions,
    unreadable: AtomicUsize,
    cut_ignore_file: OnceLock<RootPath>,
}

struct Folder {
    path: PathBuf,
    depth: usize,
    rules: Option<Arc<Rules>>,
}

impl Folder {
    fn ignores(&self, path: &Path, kind: EntryKind) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.ignore(path, kind == EntryKind::Folder))
    }

    fn ignores_all(&self, entries: &Names) -> bool {
        entries
            .iter()
            .all(|(name, kind)| name == IGNORE_FILE || self.ignores(&self.path.join(name), *kind))
    }
}

enum Job {
    List(Folder),
    Visit(Arc<(Folder, Dir)>, Names),
}

impl<'a> Walk<'a> {
    pub(super) fn new(root: &'a Root, start: &'a RootPath, cx: &'a Context) -> Result<Self> {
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
            shows_named_folder: true,
            cx,
            read_options: os::read_options(),
            unreadable: AtomicUsize::new(0),
            cut_ignore_file: OnceLock::new(),
        })
    }

    /// How many folders could not be listed.
    pub(in crate::fs) fn unreadable_folders(&self) -> usize {
        self.unreadable.load(Ordering::Relaxed)
    }

    /// A `.gitignore` that exceeded a limit, so that some of its rules were skipped.
    pub(in crate::fs) fn cut_ignore_file(&self) -> Option<&RootPath> {
        self.cut_ignore_file.get()
    }

    /// Shows every entry to `visit`, in no order, and returns the state of each thread.
    pub(in crate::fs) fn run<S: Send>(
        &self,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Entry<'_>) + Sync,
    ) -> Result<Vec<S>> {
        let states = if self.start_kind == EntryKind::Folder {
            let depth = self.root.depth(&self.start.0);
            let above: Vec<_> = self.start.0.ancestors().skip(1).take(depth).collect();
            let rules = above.into_iter().rev().fold(None, |rules, folder| {
                let holds =
                    |name: &str| matches!(self.root.metadata(&folder.join(name)), Ok(Some(_)));
                self.rules_in(folder, rules, holds)
            });
            let first = Job::List(Folder { path: self.start.0.clone(), depth: 1, rules });
            queue::run(first, new_state, |state, job, jobs| {
                self.work(job, jobs, |entry| visit(state, entry));
            })
        } else {
            let mut state = new_state();
            let (path, kind) = (self.start.clone(), self.start_kind);
            visit(
                &mut state,
                Entry { path, kind, ignored: false, depth: 0, walk: self, listed: None },
            );
            vec![state]
        };
        check_cancelled(self.cx)?;
        Ok(states)
    }

    fn work(&self, job: Job, jobs: &mut Vec<Job>, mut visit: impl FnMut(Entry<'_>)) {
        if self.cx.is_cancelled() {
            return;
        }
        let (opened, entries) = match job {
            Job::Visit(opened, entries) => (opened, entries),
            Job::List(mut folder) => {
                let (root, inside) = self.root.locate(&folder.path);
                let Ok((dir, mut entries)) = list(root, inside) else {
                    self.unreadable.fetch_add(1, Ordering::Relaxed);
                    return;
                };
                let holds = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
                folder.rules = self.rules_in(&folder.path, folder.rules, holds);
                let is_named = folder.depth == 1 && self.root.depth(&folder.path) > 0;
                if is_named && self.shows_named_folder && folder.ignores_all(&entries) {
                    folder.rules = None;
                }
                let opened = Arc::new((folder, dir));
                if entries.len() > BATCH {
                    while !entries.is_empty() {
                        jobs.push(Job::Visit(
                            Arc::clone(&opened),
                            entries.split_off(entries.len().saturating_sub(BATCH)),
                        ));
                    }
                }
                (opened, entries)
            }
        };
        let (folder, dir) = &*opened;
        for &(ref name, kind) in &entries {
            let mut path = PathBuf::with_capacity(folder.path.as_os_str().len() + 1 + name.len());
            path.extend([folder.path.as_os_str(), name]);
            let ignored = name == GIT || folder.ignores(&path, kind);
            if kind == EntryKind::Folder && !ignored && folder.depth < self.max_depth {
                jobs.push(Job::List(Folder {
                    path: path.clone(),
                    depth: folder.depth + 1,
                    rules: folder.rules.clone(),
                }));
            }
            visit(Entry {
                path: RootPath(path),
                kind,
                ignored,
                depth: folder.depth,
                walk: self,
                listed: Some((dir, name)),
            });
        }
    }

    /// The rules for what is in `folder`. Those from `above` end at a nested repository.
    fn rules_in(
        &self,
        folder: &Path,
        above: Option<Arc<Rules>>,
        holds: impl Fn(&str) -> bool,
    ) -> Option<Arc<Rules>> {
        let above = above.filter(|_| !holds(GIT));
        // As in git, an ignore file is skipped if it is a link or cannot be read.
        let read = || {
            let path = RootPath(folder.join(IGNORE_FILE));
            let (file, _) = self.root.open_file(&path).ok()?;
            let mut bytes = Vec::new();
            file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
            Some((path, bytes))
        };
        let Some((path, bytes)) = holds(IGNORE_FILE).then(read).flatten() else { return above };
        let rules = Rules::new(folder, &bytes, above);
        if rules.is_cut {
            self.cut_ignore_file.get_or_init(|| path);
        }
        Some(Arc::new(rules))
    }
}
