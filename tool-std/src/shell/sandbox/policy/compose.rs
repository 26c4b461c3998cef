//! Composes the view that the commands of one toolbox share.

use std::ffi::OsString;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::caches::Caches;
use super::home::PrivateHome;
use super::{toolchains, user_config};
use crate::roots::git::{self, Repository};
use crate::roots::{Roots, real_path};
use crate::shell::sandbox::git_wrapper;
use crate::shell::sandbox::view::{Access, Mount, Route, View};
use crate::shell::settings::Settings;

const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
const LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
];

pub(crate) struct Policy {
    pub(crate) view: View,
    /// They lead programs to a cache or a setting that is not at its usual place.
    pub(crate) variables: Vec<(OsString, OsString)>,
    /// Whether each agent's own folder takes the place of `/tmp`.
    pub(crate) has_own_tmp: bool,
    pub(crate) home: Option<PrivateHome>,
    /// The settings that commands see without their credentials.
    pub(crate) cleaned: Vec<PathBuf>,
}

impl Policy {
    /// `private` is a folder for the copies of settings, and for the private home folder.
    pub(crate) fn new(
        roots: &Roots,
        settings: &Settings,
        caches: &Caches,
        private: &Path,
        can_mount: bool,
    ) -> io::Result<Self> {
        let repositories = repositories(roots.writable());
        let mut writable = [roots.writable(), roots.allowed()].concat();
        writable.extend(repositories.iter().map(|repository| repository.common_dir.clone()));
        // These are private already.
        writable.retain(|path| {
            !(can_mount && ["/dev/ptmx", "/dev/pts"].map(Path::new).contains(&&**path))
        });
        // Without the rest of the work tree, Git would take its files for deleted.
        let around = repositories.into_iter().chain(self::repositories(roots.read_only()));
        let repositories: Vec<_> = around.collect();
        let mut readable = settings.readable.clone();
        readable.extend(roots.all().cloned());
        readable
            .extend(repositories.iter().flat_map(|it| [&it.work_tree, &it.common_dir]).cloned());
        readable.extend((!settings.confines_reads()).then(|| "/".into()));

        let mut view = View::default();
        view.show(routes(&writable), Access::Write);
        // This alone can show all of `/tmp`, so the rest must wait until that is covered.
        let tmp = Path::new("/tmp");
        let shows_tmp =
            view.access(tmp).is_some() || readable.iter().any(|path| real_path(path) == tmp);
        let has_own_tmp = can_mount && !shows_tmp && real_path(tmp) == tmp;
        if has_own_tmp {
            view.mount(tmp, Mount::Empty);
        }
        add_kernel_folders(&mut view);
        view.show(routes(&readable), Access::Read);
        if !view.has_mount_at(Path::new("/")) {
            view.mount("/", Mount::Empty);
        }
        let mut variables = caches.add_to(&mut view, can_mount);
        // No hard link leads from one mount to another, and uv would warn of that.
        variables.extend(can_mount.then(|| ("UV_LINK_MODE".into(), "copy".into())));
        variables.extend(git_wrapper::install(private, &mut view)?.map(|it| ("PATH".into(), it)));
        // The caches may have covered some of these.
        view.show(routes(&writable), Access::Write);
        view.show(routes(&readable), Access::Read);

        let mut policy = Self { view, variables, has_own_tmp, home: None, cleaned: Vec::new() };
        policy.add_home(roots.main(), &repositories, &writable, private, can_mount)?;
        policy.keep_other_worktrees(&repositories);
        policy.home.iter().for_each(|home| home.seal_users_folders(&mut policy.view));
        if has_own_tmp {
            policy.add_folders_in_tmp(settings.confines_reads());
        }
        roots.hidden().iter().for_each(|folder| policy.view.hide(folder));
        Ok(policy)
    }

    /// Adds the toolchains and the user's settings.
    fn add_home(
        &mut self,
        root: &Path,
        repositories: &[Repository],
        writable: &[PathBuf],
        private: &Path,
        can_mount: bool,
    ) -> io::Result<()> {
        let is_in_writable = |path: &Path| writable.iter().any(|folder| path.starts_with(folder));
        // A command of an earlier toolbox could have put a link there, as in place of `.venv`.
        let is_trusted = |route: &Route| !route.links.iter().any(|(link, _)| is_in_writable(link));
        let is_writable = |path: &Path| {
            Route::to(path).is_none_or(|route| !is_trusted(&route) || is_in_writable(&route.end))
        };
        let (files, mut paths) = user_config::find(root, repositories);
        paths.extend(toolchains::readable(&is_writable));
        for (number, file) in files.into_iter().enumerate() {
            let Some(route) = Route::to(&file.path).filter(is_trusted) else { continue };
            let is_shown = self.view.access(&route.end).is_some();
            if let Some(text) = file.cleaned.filter(|_| !is_shown) {
                let copy = private.join(format!("settings-{number}"));
                fs::write(&copy, text)?;
                self.cleaned.push(file.path.clone());
                if !can_mount {
                    // The file is denied, and only a variable can lead its program to the copy.
                    self.view.mount(&copy, Mount::bind(&copy, Access::Read));
                    self.variables.extend(file.variable.map(|name| (name.into(), copy.into())));
                    continue;
                }
                self.view.mount(&route.end, Mount::bind(&copy, Access::Read));
            }
            paths.push(file.path);
        }

        let home = env::home_dir().and_then(|home| Route::to(&home));
        let holds_home = |path: &Path| home.as_ref().is_some_and(|home| home.end.starts_with(path));
        let mut found = routes(&paths);
        found.retain(|route| is_trusted(route) && !holds_home(&route.end));
        // Only the links to the home folder and the caches are wanted.
        let caches = Caches::usual_places().filter_map(|place| Route::to(&place));
        found.extend(caches.filter(|route| self.view.has_mount_at(&route.end)));
        if let Some(home) = home {
            if self.view.access(&home.end).is_none() && !self.view.has_mount_at(&home.end) {
                if self.view.access(Path::new("/")).is_some() {
                    self.view.mount(&home.end, Mount::bind(&home.end, Access::Read));
                } else if can_mount {
                    self.home =
                        Some(PrivateHome::new(&mut self.view, &home.end, private.join("home"))?);
                } else {
                    self.view.mount(&home.end, Mount::Empty);
                }
            }
            found.push(home);
        }
        self.view.show(found, Access::Read);
        Ok(())
    }

    /// Git prunes its record of a worktree whose `.git` it cannot see, so that one file is shown.
    fn keep_other_worktrees(&mut self, repositories: &[Repository]) {
        let folders =
            repositories.iter().flat_map(|it| fs::read_dir(it.common_dir.join("worktrees")));
        let files = folders.flatten().flatten().filter_map(|record| {
            let file = git::pointer(&record.path().join("gitdir"))?;
            (git::pointer(&file)? == record.path()).then_some(file)
        });
        self.view.show(routes(&files.collect::<Vec<_>>()), Access::Read);
    }

    /// A folder of the real `/tmp` that holds a root is read-only, as it would be elsewhere.
    fn add_folders_in_tmp(&mut self, confines_reads: bool) {
        for folder in self.view.folders_on_the_way(Path::new("/tmp")) {
            let whole = Mount::bind(&folder, Access::Read);
            self.view.mount(folder, if confines_reads { Mount::Empty } else { whole });
        }
    }
}

fn routes(paths: &[PathBuf]) -> Vec<Route> {
    paths.iter().filter_map(|path| Route::to(path)).collect()
}

fn add_kernel_folders(view: &mut View) {
    let folders = [
        ("/dev", Mount::Empty),
        ("/dev/pts", Mount::Terminals),
        ("/dev/shm", Mount::SharedMemory),
        ("/proc", Mount::Processes),
    ];
    let devices = DEVICES.map(|device| (device, Mount::bind(device, Access::Device)));
    let links = LINKS.map(|(link, target)| (link, Mount::Link(target.into())));
    for (path, mount) in folders.into_iter().chain(devices).chain(links) {
        if !view.has_mount_at(Path::new(path)) {
            view.mount(path, mount);
        }
    }
}

/// The repositories that `roots` are in. One above a root does not count if it holds the home
/// folder, as a repository of dotfiles does, or if it belongs to another user.
pub(crate) fn repositories(roots: &[PathBuf]) -> Vec<Repository> {
    use std::os::unix::fs::MetadataExt;

    let home = env::home_dir().map(|home| real_path(&home)).unwrap_or_default();
    let owner = |path: &Path| path.metadata().map(|found| found.uid()).ok();
    let of_root = |root: &PathBuf| {
        let repository = root.ancestors().find_map(Repository::at).filter(Repository::is_own)?;
        let is_project =
            !home.starts_with(&repository.work_tree) && owner(&repository.git_dir) == owner(root);
        (repository.work_tree == *root || is_project).then_some(repository)
    };
    roots.iter().filter_map(of_root).collect()
}

/// The Unix sockets in the read-only part of `view`. A read-only mount does not stop a connection.
pub(crate) fn outside_sockets(view: &View) -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let mut paths: Vec<_> =
        table.lines().filter_map(|line| line.get(line.find(" /")? + 1..)).collect();
    paths.sort_unstable();
    paths.dedup();
    let is_socket = |path: &Path| path.metadata().is_ok_and(|found| found.file_type().is_socket());
    let paths = paths.into_iter().filter_map(|path| fs::canonicalize(path).ok());
    paths.filter(|path| view.access(path) == Some(Access::Read) && is_socket(path)).collect()
}
