//! The user's settings for Git and for package managers.
//!
//! Commands need them: a package manager that finds none turns to the public registry without a
//! word. They can also hold credentials, so commands get a copy without those.

use std::fs;
use std::path::{Path, PathBuf};

use super::locations::expand;
use crate::roots::git::{self, Repository};
use crate::shell::credentials::without_credentials;

/// A file that starts with a variable's name can be moved by setting that.
const FILES: &[&str] = &[
    "$GOENV",
    "$NPM_CONFIG_USERCONFIG",
    "$PIP_CONFIG_FILE",
    "$UV_CONFIG_FILE",
    "$CARGO_HOME/config",
    "$CARGO_HOME/config.toml",
    "$XDG_CONFIG_HOME/pip/pip.conf",
    "$XDG_CONFIG_HOME/pnpm/rc",
    "$XDG_CONFIG_HOME/pypoetry/config.toml",
    "~/.bundle/config",
    "~/.bunfig.toml",
    "~/.condarc",
    "~/.gemrc",
    "~/.gradle/init.gradle",
    "~/.gradle/init.gradle.kts",
    "~/.m2/settings.xml",
    "~/.nuget/NuGet/NuGet.Config",
    "~/.sbt/repositories",
    "~/.yarnrc",
    "~/.yarnrc.yml",
    OLD_PIP,
];
const OLD_PIP: &str = "~/.pip/pip.conf";
/// Programs also look for these in each folder above their own.
const ABOVE_THE_ROOT: &[&str] = &[".cargo/config.toml", ".npmrc", ".yarnrc", ".yarnrc.yml"];
/// Git's settings that name a file or folder.
const GIT_PATHS: &[&str] = &[
    "commit.template",
    "core.attributesfile",
    "core.excludesfile",
    "core.hookspath",
    "init.templatedir",
];

pub(super) struct ConfigFile {
    pub(super) path: PathBuf,
    pub(super) variable: Option<&'static str>,
    /// The text without its credentials, if it has any.
    pub(super) cleaned: Option<String>,
}

/// The files that exist, and the further paths that Git's settings name.
pub(super) fn find(root: &Path, repositories: &[Repository]) -> (Vec<ConfigFile>, Vec<PathBuf>) {
    let of_repositories = repositories.iter().flat_map(Repository::config_files);
    let of_git =
        git::with_includes(git::user_config_files().into_iter().chain(of_repositories).collect());
    // A repository may come from a stranger, so only the user's own settings open other paths.
    let of_user = git::with_includes(git::user_config_files());
    let mut named = git::path_settings(&of_user, GIT_PATHS);
    named.retain(|path| path.is_absolute());
    let of_git = of_git.into_iter().filter(|file| of_user.contains(file) || git::is_config(file));

    // Git's variable names one file, in place of all the user's.
    let is_alone = of_user.iter().filter(|file| file.is_file()).count() == 1;
    let of_git = of_git.map(|file| {
        let variable = (is_alone && of_user.contains(&file)).then_some("GIT_CONFIG_GLOBAL");
        (file, variable)
    });

    let known = FILES.iter().filter_map(|&pattern| {
        let variable = pattern.strip_prefix('$').filter(|name| !name.contains('/'));
        // pip says nothing of a file that it cannot read.
        let is_pips = pattern == OLD_PIP && !expand("$PIP_CONFIG_FILE")?.is_file();
        Some((expand(pattern)?, variable.or(is_pips.then_some("PIP_CONFIG_FILE"))))
    });
    let above = root
        .ancestors()
        .skip(1)
        .flat_map(|folder| ABOVE_THE_ROOT.iter().map(|name| folder.join(name)));
    let of_gradle = expand("~/.gradle/init.d").into_iter().flat_map(fs::read_dir).flatten();
    let others = above.chain(of_gradle.flatten().map(|script| script.path()));
    let files = known.chain(others.map(|path| (path, None))).chain(of_git);
    let files = files.filter(|(path, _)| path.is_file()).filter_map(|(path, variable)| {
        let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
        let cleaned = Some(without_credentials(&text)).filter(|cleaned| *cleaned != text);
        Some(ConfigFile { path, variable, cleaned })
    });
    (files.collect(), named)
}
