//! The private caches of one root.
//!
//! Code in the user's own caches runs outside the sandbox, so commands never change those. Where
//! the system allows it, an overlay lets them use what is there.

use std::ffi::OsString;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use super::locations::expand;
use crate::roots::real_path;
use crate::shell::platform::remove_tree;
use crate::shell::sandbox::kernel::Overlay;
use crate::shell::sandbox::view::{Access, Mount, View};
use crate::shell::scratch::Scratch;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It holds the data of every application, so commands start with an empty one.
    General,
    /// Commands use it if the user has it, and otherwise make it in a private folder above.
    Part,
    /// Programs must be able to write in it.
    Working,
    /// Downloads, which programs can also use without writing.
    Downloads,
}

/// Each cache's private name, its usual place, and the variable that moves it.
const CACHES: &[(&str, &str, Kind, Option<&str>)] = &[
    ("general", "$XDG_CACHE_HOME", Kind::General, Some("XDG_CACHE_HOME")),
    ("bun", "~/.bun/install/cache", Kind::Part, Some("BUN_INSTALL_CACHE_DIR")),
    ("cargo-git", "$CARGO_HOME/git", Kind::Downloads, None),
    ("cargo-registry", "$CARGO_HOME/registry", Kind::Downloads, None),
    ("corepack", "$XDG_CACHE_HOME/node/corepack", Kind::Part, None),
    ("go", "$GOPATH/pkg", Kind::Downloads, Some("GOPATH")),
    ("go-build", "$XDG_CACHE_HOME/go-build", Kind::Part, None),
    ("gradle", "~/.gradle/caches", Kind::Part, None),
    ("gradle-wrapper", "~/.gradle/wrapper", Kind::Part, None),
    ("maven", "~/.m2/repository", Kind::Downloads, None),
    ("maven-wrapper", "~/.m2/wrapper", Kind::Part, None),
    ("node-gyp", "$XDG_CACHE_HOME/node-gyp", Kind::Part, None),
    ("npm", "~/.npm", Kind::Working, Some("npm_config_cache")),
    ("pip", "$XDG_CACHE_HOME/pip", Kind::Part, None),
    ("playwright", "$XDG_CACHE_HOME/ms-playwright", Kind::Part, None),
    ("pnpm", "$XDG_DATA_HOME/pnpm/store", Kind::Part, None),
    ("pre-commit", "$XDG_CACHE_HOME/pre-commit", Kind::Part, None),
    ("uv", "$XDG_CACHE_HOME/uv", Kind::Part, None),
    ("yarn", "$XDG_CACHE_HOME/yarn", Kind::Part, None),
];

struct Cache {
    usual: PathBuf,
    private: PathBuf,
    kind: Kind,
    variable: Option<&'static str>,
}

pub(crate) struct Caches {
    caches: Vec<Cache>,
    /// The kernel's working folders for the overlays.
    work: Scratch,
}

impl Caches {
    /// Leaves out the caches that commands may change anyway.
    pub(crate) fn new(folder: &Path, writable: &[PathBuf]) -> io::Result<Self> {
        let mut caches = Vec::new();
        for &(name, usual, kind, variable) in CACHES {
            let Some(usual) = expand(usual).map(|usual| real_path(&usual)) else { continue };
            let is_writable = writable.iter().any(|folder| usual.starts_with(folder));
            if !is_writable && (kind != Kind::Part || usual.is_dir()) {
                fs::create_dir_all(folder.join(name))?;
                caches.push(Cache { usual, private: folder.join(name), kind, variable });
            }
        }
        Ok(Self { caches, work: Scratch::new(folder, "work-")? })
    }

    pub(crate) fn overlays(&self) -> io::Result<Vec<Overlay>> {
        let shared = self.caches.iter().filter(|it| it.kind != Kind::General && it.usual.is_dir());
        let overlays = shared.enumerate().map(|(number, Cache { usual, private, kind, .. })| {
            let work = self.work.path().join(number.to_string());
            fs::create_dir(&work)?;
            Overlay::new([usual, private, &work], *kind == Kind::Downloads)
        });
        overlays.collect()
    }

    /// Puts each cache at its usual place, or else returns the variable that leads to it.
    pub(super) fn add_to(&self, view: &mut View, can_mount: bool) -> Vec<(OsString, OsString)> {
        let mut variables = Vec::new();
        for Cache { usual, private, kind, variable } in &self.caches {
            // No mount point can be made in a folder of the machine.
            let has_place = view.access(usual).is_none() || usual.is_dir();
            if can_mount && has_place && !view.has_mount_at(usual) {
                view.mount(usual, Mount::bind(private, Access::Write));
            } else if *kind == Kind::Downloads && usual.is_dir() {
                view.mount(usual, Mount::bind(usual, Access::Read));
            } else if let Some(variable) = variable {
                view.mount(private, Mount::bind(private, Access::Write));
                variables.push((variable.into(), private.into()));
            }
        }
        variables
    }

    /// The usual places as they are written, which may lead through links.
    pub(super) fn usual_places() -> impl Iterator<Item = PathBuf> {
        CACHES.iter().filter_map(|(_, usual, ..)| expand(usual))
    }
}

/// The folder in the user's cache that belongs to `root`. Each root has its own, so that one
/// project can neither read another's builds nor plant code in them.
pub(crate) fn lasting_folder(root: &Path) -> Option<PathBuf> {
    let all = real_path(&expand("$XDG_CACHE_HOME/tool-std")?);
    let hash = blake3::hash(root.as_os_str().as_encoded_bytes());
    let folder = all.join(&hash.to_hex()[..16]);
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK).ok()?;
    let _is_there_already = symlink(root, folder.with_extension("root"));

    let entries = fs::read_dir(all).ok()?.flatten().map(|entry| entry.path());
    let orphans: Vec<_> = entries.filter(|link| link.try_exists().is_ok_and(|it| !it)).collect();
    if !orphans.is_empty() {
        let _left_for_next_time =
            thread::Builder::new().spawn(|| orphans.into_iter().for_each(expire));
    }
    Some(folder)
}

/// Removes the folder of a root that is gone, and then the link that named the root.
fn expire(link: PathBuf) {
    let folder = link.with_extension("");
    if remove_tree(&folder).is_ok() || !folder.exists() {
        let _already_gone = fs::remove_file(link);
    }
}
