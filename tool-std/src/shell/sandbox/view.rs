//! A command's view of the machine: what is mounted at each path.
//!
//! Without namespaces nothing is mounted, and the same table gives Landlock its rules.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// Linux's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// The same without Unix sockets, since Landlock would open those of the mounts below too.
    WriteFiles,
    /// A device that can be used, but whose mode and times cannot be changed.
    Device,
}

#[derive(Clone)]
pub(super) enum Mount {
    /// A file, folder or link of the machine. It is left out if it is not there, unless it must
    /// have the number `inode`.
    Bind {
        source: PathBuf,
        access: Access,
        inode: Option<u64>,
    },
    Link(PathBuf),
    /// A read-only folder that holds only what is mounted in it.
    Empty,
    SharedMemory,
    Terminals,
    Processes,
}

impl Mount {
    pub(super) fn bind(source: impl Into<PathBuf>, access: Access) -> Self {
        Self::Bind { source: source.into(), access, inode: None }
    }
}

/// Paths are absolute and without links. A folder sorts before what is in it.
#[derive(Clone, Default)]
pub(super) struct View(BTreeMap<PathBuf, Mount>);

impl View {
    pub(super) fn mount(&mut self, path: impl Into<PathBuf>, mount: Mount) {
        self.0.insert(path.into(), mount);
    }

    pub(super) fn mounts(&self) -> impl Iterator<Item = (&PathBuf, &Mount)> {
        self.0.iter()
    }

    pub(super) fn has_mount_at(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// The folders directly in `top` that hold a mount, and have none themselves.
    pub(super) fn folders_on_the_way(&self, top: &Path) -> Vec<PathBuf> {
        let names = self.0.keys().filter_map(|path| path.strip_prefix(top).ok()?.iter().next());
        names.map(|name| top.join(name)).filter(|folder| !self.has_mount_at(folder)).collect()
    }

    /// What a command may do with the machine's own file at `path`, if it sees that.
    pub(super) fn access(&self, path: &Path) -> Option<Access> {
        match path.ancestors().find_map(|folder| self.0.get_key_value(folder))? {
            (folder, Mount::Bind { source, access, .. }) if source == folder => Some(*access),
            _ => None,
        }
    }

    /// Whether the machine's own file at `path` is out of sight, with everything in it.
    pub(super) fn hides(&self, path: &Path) -> bool {
        self.access(path).is_none() && !self.0.keys().any(|shown| shown.starts_with(path))
    }

    /// Shows each of `routes` at its own place, with the links that lead to it.
    pub(super) fn show(&mut self, mut routes: Vec<Route>, access: Access) {
        routes.sort_by(|a, b| a.end.cmp(&b.end));
        for Route { links, end } in routes {
            let is_shown = match self.access(&end) {
                Some(shown) => shown == Access::Write || access == Access::Read,
                None => self.has_mount_at(&end) && access == Access::Read,
            };
            if !is_shown {
                self.mount(&end, Mount::bind(&end, access));
            }
            for (link, target) in links {
                if self.access(&link).is_none() {
                    self.0.entry(link).or_insert(Mount::Link(target));
                }
            }
        }
    }

    /// Puts an empty folder in the place of `folder`, if that can be seen.
    pub(super) fn hide(&mut self, folder: &Path) {
        if self.access(folder).is_some() {
            // A mount point cannot be renamed, which would show the folder at a new path.
            for above in folder.ancestors().skip(1) {
                if self.access(above) == Some(Access::Write) {
                    self.mount(above, Mount::bind(above, Access::Write));
                }
            }
            self.mount(folder, Mount::Empty);
        }
    }
}

/// The way to something that exists.
pub(super) struct Route {
    /// Each link on the way, with its content.
    pub(super) links: Vec<(PathBuf, PathBuf)>,
    pub(super) end: PathBuf,
}

impl Route {
    pub(super) fn to(path: &Path) -> Option<Self> {
        let mut rest = std::path::absolute(path).ok().filter(|path| path.exists())?;
        let mut route = Self { links: Vec::new(), end: PathBuf::new() };
        while let Some(next) = rest.components().next() {
            let mut after: PathBuf = rest.components().skip(1).collect();
            match next {
                Component::CurDir => {}
                Component::ParentDir => drop(route.end.pop()),
                _ => route.end.push(next),
            }
            if let Ok(target) = route.end.read_link() {
                after = target.join(after);
                route.links.push((route.end.clone(), target));
                route.end.pop();
            }
            rest = Some(after).filter(|_| route.links.len() <= MAX_LINKS)?;
        }
        Some(route)
    }
}
