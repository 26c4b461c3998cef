//! Compares the protected paths with their state before the running commands began.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::disk::{self, Content, Unlocked};
use super::draft::Draft;
use super::git_config::harmless_part;
use super::scan::{FileId, Protected, Role, Scanner, Snapshot};
use super::set_aside::SetAside;
use crate::roots::Roots;
use crate::roots::git::Repository;
use crate::roots::protected::{referred_to, refusal, settings_folders_in_use};
use crate::shell::sandbox::git_wrapper;
use crate::shell::sandbox::policy::repositories;
use crate::shell::sandbox::view::{Access, Mount, View};

pub(crate) struct Protection {
    roots: Roots,
    can_mount: bool,
    /// It names a [`Draft`], and is mounted in the place of the real file.
    draft_link: PathBuf,
    draft_name: PathBuf,
    /// What is taken out of the roots is kept here, since the user may have written it.
    set_aside: PathBuf,
    /// The file from which the wrapper of Git learns the protected paths, and what it holds.
    list_for_git: (PathBuf, Vec<u8>),
    scanner: Scanner,
    repositories: Vec<Repository>,
    named: Vec<PathBuf>,
    accepted: Snapshot,
    drafts: Vec<Draft>,
    reserved: Vec<PathBuf>,
}

/// The protected paths that are read-only for one command.
pub(crate) type Mounted = Vec<(PathBuf, FileId)>;

impl Protection {
    pub(crate) fn new(
        roots: &Roots,
        can_mount: bool,
        private: &Path,
        set_aside: PathBuf,
    ) -> io::Result<Self> {
        let mut draft_name = PathBuf::from("config");
        draft_name.set_extension(private.file_name().unwrap_or_default());
        let draft_link = private.join("config");
        symlink(&draft_name, &draft_link)?;
        Ok(Self {
            roots: roots.clone(),
            can_mount,
            draft_link,
            draft_name,
            set_aside,
            list_for_git: (git_wrapper::list_file(private), Vec::new()),
            scanner: Scanner::default(),
            repositories: repositories(roots.writable()),
            named: Vec::new(),
            accepted: Snapshot::new(),
            drafts: Vec::new(),
            reserved: Vec::new(),
        })
    }

    /// Accepts all that is there now. No command may be running.
    pub(crate) fn begin(&mut self) {
        // None is forgotten, since commands can still write in one that they have damaged.
        for repository in repositories(self.roots.writable()) {
            if !self.repositories.contains(&repository) {
                self.repositories.push(repository);
            }
        }
        let projects;
        (self.accepted, projects) = self.scan();
        let above = self.roots.writable().iter().flat_map(|root| root.ancestors());
        let folders: HashSet<_> = projects.iter().map(PathBuf::as_path).chain(above).collect();
        let mut named = self.roots.protected_paths();
        named.extend(folders.into_iter().flat_map(referred_to));
        named.retain(|path| self.roots.is_writable(path) && self.roots.is_covered(path, path));
        named.sort();
        named.dedup_by(|inner, outer| inner.starts_with(outer));
        self.named = named;
        let is_known = |path: &PathBuf| path.ancestors().any(|it| self.accepted.contains_key(it));
        if self.named.iter().any(|path| !is_known(path) && path.symlink_metadata().is_ok()) {
            self.accepted = self.scan().0;
        }

        let configs = self.accepted.iter().filter(|(path, it)| {
            it.role == Role::GitConfig
                && path.ends_with("config")
                && self.is_to_mount(path, it.role)
        });
        self.drafts = configs.filter_map(|(path, _)| Draft::new(path, &self.draft_name)).collect();
    }

    /// Creates the folders in which the user's programs may save settings while a job runs. The job
    /// then has them mounted, so whatever appears in them is the user's.
    pub(crate) fn reserve(&mut self) {
        // A program that starts a new project wants an empty folder.
        let is_project = |root: &&PathBuf| {
            let mut entries = fs::read_dir(root).into_iter().flatten().flatten();
            entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        for root in self.roots.writable().iter().filter(|it| self.can_mount && is_project(it)) {
            for path in settings_folders_in_use().map(|name| root.join(name)) {
                if self.roots.is_covered(&path, &path)
                    && fs::create_dir(&path).is_ok()
                    && let Some(id) = FileId::at(&path)
                {
                    let contents = [(PathBuf::new(), Content::Folder.into())].into();
                    self.accepted
                        .insert(path.clone(), Protected { role: Role::Settings, id, contents });
                    self.reserved.push(path);
                }
            }
        }
    }

    /// Removes the drafts, and the reserved folders that are still empty.
    pub(crate) fn end(&mut self) {
        self.drafts.clear();
        for folder in self.reserved.drain(..) {
            let _is_in_use = fs::remove_dir(folder);
        }
    }

    fn scan(&mut self) -> (Snapshot, Vec<PathBuf>) {
        self.scanner.scan(&self.roots, &self.repositories, &self.named)
    }

    /// A nested repository gets no mounts, since it could then not be removed.
    fn is_to_mount(&self, path: &Path, role: Role) -> bool {
        let is_of_a_root = |it: &Repository| {
            [&it.work_tree, &it.git_dir, &it.common_dir]
                .iter()
                .any(|folder| path.parent() == Some(folder))
        };
        self.can_mount && (role == Role::Settings || self.repositories.iter().any(is_of_a_root))
    }

    /// Tells the wrapper of Git which paths a checkout must leave alone.
    pub(crate) fn tell_git(&mut self) {
        let settings = self.accepted.iter().filter(|(_, it)| it.role == Role::Settings);
        let settings: Vec<_> = settings.map(|(path, _)| path).collect();
        let list =
            git_wrapper::list(&settings, &[self.roots.allowed(), self.roots.writable()].concat());
        let (file, written) = &mut self.list_for_git;
        if list != *written
            && disk::replace(file, Some(&Content::file(list.clone(), 0o644))).is_ok()
        {
            *written = list;
        }
    }

    /// Makes the protected paths read-only in `view`.
    pub(crate) fn add_to(&self, view: &mut View, is_job: bool) -> Mounted {
        // A mount point cannot be renamed.
        for Repository { git_dir, .. } in self.repositories.iter().filter(|_| self.can_mount) {
            if view.access(git_dir) == Some(Access::Write) {
                view.mount(git_dir, Mount::bind(git_dir, Access::Write));
            }
        }
        let mut mounted = Mounted::new();
        for (path, Protected { role, id, contents }) in &self.accepted {
            // A mount there would get in the way of `git clean`, or of a checkout.
            let is_unused = !is_job && contents.len() == 1 && self.reserved.contains(path);
            let mount = if self.drafts.iter().any(|draft| draft.real == *path) {
                Mount::bind(&self.draft_link, Access::Read)
            } else if self.is_to_mount(path, *role) && !is_unused {
                Mount::Bind { source: path.clone(), access: Access::Read, inode: Some(id.inode) }
            } else {
                continue;
            };
            view.mount(path, mount);
            mounted.push((path.clone(), *id));
        }
        let open = self.roots.allowed().iter().chain(self.roots.writable());
        for inner in open.filter(|open| mounted.iter().any(|(path, _)| open.starts_with(path))) {
            view.mount(inner, Mount::bind(inner, Access::Write));
        }
        mounted
    }

    /// Takes back what the `running` commands may have changed since the last check. Returns a note
    /// on each change, and the paths that were set aside.
    pub(crate) fn check(&mut self, running: &[&Mounted]) -> (Vec<String>, Vec<PathBuf>) {
        let (mut notes, mut set_aside) = (Vec::new(), Vec::new());
        let refused =
            self.drafts.iter_mut().filter_map(|it| it.reconcile().then(|| it.real.clone()));
        for path in refused.collect::<Vec<_>>() {
            notes.push(note(
                &path,
                "Settings that may run a program, or that replace a URL, were dropped.",
            ));
        }
        let mut found = self.scan().0;
        if self.settle_copied_drafts(&found) {
            found = self.scan().0;
        }
        let is_users =
            |id| running.iter().all(|mounted| mounted.iter().any(|(_, known)| *known == id));
        let changed =
            found.iter().filter(|(path, now)| !self.is_acceptable(path, now) && !is_users(now.id));
        let changed: Vec<_> = changed.map(|(path, _)| path.clone()).collect();
        for path in changed {
            let Some(now) = found.remove(&path) else { continue };
            match self.take_back(&path, &now) {
                Ok(places) if places.is_empty() => {}
                Ok(places) => {
                    let places: Vec<_> = places.iter().map(|it| it.to_string_lossy()).collect();
                    let places = places.join(", ");
                    tracing::warn!(path = %path.display(), places, "set aside a change to a protected path");
                    let outcome = format!(
                        "It changed while the command ran. That was taken back, and is kept in {places}: \
                         tell the user, who may have made the change and can put it back when no \
                         command runs. If Git tracks a file that is now missing, it is marked \
                         `skip-worktree`, so that commits keep it. Git then hides the user's edits to it."
                    );
                    notes.push(note(&path, &outcome));
                    set_aside.push(path.clone());
                }
                Err(error) => {
                    let outcome =
                        format!("The change could not be taken back ({error}), so tell the user.");
                    notes.push(note(&path, &outcome));
                }
            }
            // The earlier state stays the measure. A new inode must not be mounted by its old number.
            found.extend(self.accepted.remove_entry(&path).and_then(|(path, before)| {
                Some((path.clone(), Protected { id: FileId::at(&path)?, ..before }))
            }));
        }
        self.accepted = found;
        (notes, set_aside)
    }

    /// A copy of a repository has the link to its draft, which becomes a file like any other.
    /// Returns whether there was one.
    fn settle_copied_drafts(&self, found: &Snapshot) -> bool {
        let link = Content::Link(self.draft_name.clone());
        let copies = found.iter().filter(|(path, it)| {
            it.contents.get(Path::new("")).is_some_and(|content| **content == link)
                && !self.drafts.iter().any(|draft| draft.real == **path)
        });
        let settled = copies.filter_map(|(path, _)| {
            let draft = path.with_file_name(&self.draft_name);
            let file = Content::file(disk::read(&draft)?, 0o644);
            disk::replace(path, Some(&file)).ok()?;
            Some(disk::replace(&draft, None))
        });
        settled.count() > 0
    }

    fn is_acceptable(&self, path: &Path, now: &Protected) -> bool {
        let is_same = |other: &Protected| other.contents == now.contents && other.role == now.role;
        let before = self.accepted.get(path);
        if before.is_some_and(is_same) {
            return true;
        }
        // It was moved or copied with its folder. At the top of a root, it would gain force.
        let is_copy = !self.roots.writable().iter().any(|root| path.parent() == Some(root))
            && self
                .accepted
                .iter()
                .any(|(old, it)| old.file_name() == path.file_name() && is_same(it));
        match (now.role, bytes(Some(now))) {
            (Role::Pointer, _) => true,
            (Role::StrayPointer, _) => false,
            (Role::GitConfig, Some(new)) => {
                is_copy || harmless_part(bytes(before).unwrap_or_default(), new, path) == new
            }
            _ => is_copy,
        }
    }

    /// Returns where the changed files are kept, which is nowhere if only folders were new.
    fn take_back(&self, path: &Path, now: &Protected) -> io::Result<Vec<PathBuf>> {
        let before = self.accepted.get(path);
        let is_locked =
            |folder: &&Path| rustix::fs::access(*folder, rustix::fs::Access::EXEC_OK).is_err();
        let mut unlocked = Vec::new();
        let (mut set_aside, mut outcome) = (SetAside::new(path, &self.set_aside), Ok(()));
        // What is in a folder comes before the folder.
        for (inner, content) in now.contents.iter().rev() {
            let old = before.and_then(|before| before.contents.get(inner));
            let file: PathBuf = path.join(inner).components().collect();
            let above: Vec<_> = file.ancestors().skip(1).collect();
            unlocked.extend(above.into_iter().rev().filter(is_locked).flat_map(Unlocked::new));
            if **content == Content::Folder {
                let _holds_what_stays =
                    (old != Some(content)).then(|| disk::replace(&file, old.map(AsRef::as_ref)));
            } else if old != Some(content) || now.role == Role::StrayPointer {
                let replacement = match (old.filter(|old| *old != content), bytes(Some(now))) {
                    (Some(old), _) => Some(Content::clone(old)),
                    // A new repository keeps the rest of its settings.
                    (None, Some(new)) if now.role == Role::GitConfig => {
                        Some(Content::file(harmless_part(b"", new, path), 0o644))
                    }
                    (None, _) => None,
                };
                set_aside.keep(inner);
                outcome = outcome.and(disk::replace(&file, replacement.as_ref()));
            }
        }
        let places = set_aside.finish();
        outcome.map(|()| places)
    }
}

fn note(path: &Path, outcome: &str) -> String {
    format!("{} {outcome}", refusal(path))
}

/// The content, if it is a single file.
fn bytes(protected: Option<&Protected>) -> Option<&[u8]> {
    match &**protected?.contents.get(Path::new(""))? {
        Content::File { bytes, .. } => Some(bytes),
        _ => None,
    }
}
