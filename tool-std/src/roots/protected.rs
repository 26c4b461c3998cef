//! The paths in a root that name programs which later run unasked, outside the sandbox: Git's hooks
//! and configuration, and the settings of agents and editors.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use super::folders::Roots;
use super::git::{self, Repository};
use super::real_path::real_path;
#[cfg(feature = "fs")]
use crate::lock::lock;

/// Protected in any folder of a root.
const SETTINGS: &[&str] = &[
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".husky",
    ".idea",
    ".mcp.json",
    ".opencode",
    ".vscode",
    ".zed",
    "opencode.json",
    "opencode.jsonc",
];
/// Each folder of settings, after a path in the home folder that shows that its program is in use.
const FOLDERS_OF_PROGRAMS: &[(&str, &str)] = &[
    (".claude", ".claude"),
    (".codex", ".codex"),
    (".config/JetBrains", ".idea"),
    (".config/opencode", ".opencode"),
    (".config/zed", ".zed"),
    (".cursor", ".cursor"),
    (".gemini", ".gemini"),
    (".vscode", ".vscode"),
    (".vscode-server", ".vscode"),
];
/// Packages ship their authors' settings, and nobody opens one as a project.
const PACKAGE_FOLDERS: &[&str] = &["node_modules", "site-packages"];
/// Protected in a folder that Git takes for a repository.
pub(crate) const IN_GIT_DIR: &[&str] = &["commondir", "config", "config.worktree", "hooks"];
/// Protected where a root holds the home folder.
const IN_HOME: &[&str] = &[
    ".bash_login",
    ".bash_profile",
    ".bashrc",
    ".claude.json",
    ".config/autostart",
    ".config/fish",
    ".config/systemd",
    ".profile",
    ".ssh",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

fn is_among(names: &[&str], name: &OsStr) -> bool {
    // Some disks ignore case.
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Whether a file or folder of this name holds an agent's or an editor's settings. `folder` is the
/// path to it from the root.
pub(crate) fn is_settings(folder: &Path, name: &OsStr) -> bool {
    is_among(SETTINGS, name) && !folder.iter().any(|name| is_among(PACKAGE_FOLDERS, name))
}

/// The folders in which the agents and editors that the user has keep a project's settings.
pub(crate) fn settings_folders_in_use() -> impl Iterator<Item = &'static str> {
    let is_in_home = |sign| env::home_dir().is_some_and(|home| home.join(sign).exists());
    FOLDERS_OF_PROGRAMS.iter().filter(move |(sign, _)| is_in_home(sign)).map(|(_, folder)| *folder)
}

/// The protected paths that the repository and the settings in `folder` refer to: the folder of
/// hooks, included configuration, and the targets of links.
pub(crate) fn referred_to(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = SETTINGS.iter().map(|name| folder.join(name)).collect();
    paths.retain(|path| path.symlink_metadata().is_ok());
    if let Some(repository) = Repository::at(folder) {
        let files = [git::user_config_files(), repository.config_files()].concat();
        let files = git::with_includes(files);
        let hooks = git::path_settings(&files, &["core.hookspath"]);
        paths.extend(hooks.iter().map(|hooks| folder.join(hooks)));
        paths.push(repository.common_dir.join("hooks"));
        paths.extend(files);
    }
    let entries = paths.iter().flat_map(fs::read_dir).flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let links: Vec<_> = links.map(|link| link.path()).collect();
    paths.iter().chain(&links).flat_map(|path| link_and_target(path)).collect()
}

/// A path with the links before its last name resolved, and with all of them resolved.
fn link_and_target(path: &Path) -> [PathBuf; 2] {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else {
        return [real_path(path), real_path(path)];
    };
    let link = real_path(folder).join(name);
    // The target need not exist yet.
    let target = fs::read_link(&link).map(|target| real_path(&folder.join(target)));
    [target.unwrap_or_else(|_| link.clone()), link]
}

/// Tells a model that `path` is protected, and how the host allows it.
pub(crate) fn refusal(path: &Path) -> String {
    format!(
        "`{}` is protected, since it can name programs that later run outside the sandbox. The \
         host allows changes there with `--allow-write {}` (`allow_write`).",
        path.file_name().unwrap_or_default().display(),
        path.display()
    )
}

/// What each folder [refers to](referred_to), so that one change of many paths reads that once.
#[derive(Default)]
pub(crate) struct References(Mutex<HashMap<PathBuf, Vec<PathBuf>>>);

impl Roots {
    /// The protected paths that the host and the home folder add.
    pub(crate) fn protected_paths(&self) -> Vec<PathBuf> {
        let mut paths = self.protected.clone();
        if let Some(home) = env::home_dir().filter(|home| self.is_writable(&real_path(home))) {
            paths.extend(IN_HOME.iter().map(|name| home.join(name)));
            paths.extend(git::with_includes(git::user_config_files()));
        }
        paths.iter().flat_map(|path| link_and_target(path)).collect()
    }

    /// Whether the protection of `protected` covers `path`, which is the same or lies in it.
    ///
    /// It does not if the host allowed that very path, or made it a root.
    pub(crate) fn is_covered(&self, protected: &Path, path: &Path) -> bool {
        let lifts = |open: &PathBuf| open.starts_with(protected) && path.starts_with(open);
        !self.allowed().iter().chain(self.writable()).any(lifts)
    }

    /// Refuses a change by the file tools to the absolute `path`, if that is protected. They also
    /// stay out of the rest of `.git`, unless `allow_git` is set.
    #[cfg(feature = "fs")]
    pub(crate) fn check_unprotected(
        &self,
        path: &Path,
        allow_git: bool,
        references: &References,
    ) -> Result<(), tool_core::ToolError> {
        let Some(root) = self.writable().iter().find(|root| path.starts_with(root)) else {
            return Ok(());
        };
        let is_git = |path: &Path| path.file_name().is_some_and(|name| is_among(&[".git"], name));
        let mut protected = self.protected_paths();
        for inner in path.ancestors().take_while(|inner| inner != root) {
            let Some((folder, name)) = inner.parent().zip(inner.file_name()) else { continue };
            // A folder becomes a repository by getting a `HEAD`.
            let is_git_data = (inner == path && name == "HEAD")
                || (is_among(IN_GIT_DIR, name) && folder.join("HEAD").is_file());
            let from_root = folder.strip_prefix(root).unwrap_or(folder);
            if is_git(inner) || is_git_data || is_settings(from_root, name) {
                protected.push(inner.to_owned());
            }
        }
        for folder in path.ancestors().skip(1) {
            let mut known = lock(&references.0);
            let paths = known.entry(folder.to_owned()).or_insert_with(|| referred_to(folder));
            protected.extend_from_slice(paths);
        }
        protected.retain(|protected| {
            // A link or a folder that is put above it would bring its own.
            let is_above = protected.starts_with(path) && !protected.exists();
            (path.starts_with(protected) || is_above)
                && self.is_covered(protected, path)
                && !(allow_git && protected.ancestors().any(is_git))
        });
        let Some(protected) = protected.iter().min() else { return Ok(()) };
        let advice = if is_git(protected) { "Use git itself" } else { "Ask the user to change it" };
        let message = format!("{} {advice}.", refusal(protected));
        Err(tool_core::ToolError::new("write_error", message))
    }
}
