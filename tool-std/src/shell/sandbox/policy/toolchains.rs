//! What commands need to read: the system and the toolchains.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::locations::expand;

const KNOWN: &[&str] = &[
    "/bin",
    "/etc",
    // Often a link to a file in `/run`.
    "/etc/resolv.conf",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/lib/dpkg",
    // The rest of this folder holds credentials.
    "$CARGO_HOME/bin",
    "$CARGO_HOME/env",
    "$CONDA_PREFIX",
    "$CURL_CA_BUNDLE",
    "$GIT_SSL_CAINFO",
    "$GOPATH/bin",
    "$GOROOT",
    "$JAVA_HOME",
    "$NODE_EXTRA_CA_CERTS",
    "$NVM_DIR",
    "$PIP_CERT",
    "$PYENV_ROOT",
    "$REQUESTS_CA_BUNDLE",
    "$RUSTUP_HOME",
    "$SSL_CERT_DIR",
    "$SSL_CERT_FILE",
    "$VIRTUAL_ENV",
    "$XDG_CACHE_HOME/pypoetry/virtualenvs",
    "$XDG_CONFIG_HOME/git/attributes",
    "$XDG_CONFIG_HOME/git/ignore",
    "$XDG_CONFIG_HOME/mise/config.toml",
    "$XDG_DATA_HOME/fnm",
    "$XDG_DATA_HOME/mise",
    "$XDG_DATA_HOME/pipx",
    "$XDG_DATA_HOME/pnpm",
    "$XDG_DATA_HOME/uv/python",
    "$XDG_DATA_HOME/uv/tools",
    "$XDG_DATA_HOME/virtualenvs",
    "~/.asdf",
    "~/.local/lib",
    "~/.rbenv",
    "~/.sdkman",
    "~/.tool-versions",
    "~/.venvs",
    "~/.virtualenvs",
    "~/.volta",
];

/// A folder with one of these is a whole toolchain: Conda's, Go's, Python's or Java's.
const TOOLCHAIN_MARKS: &[&str] = &["conda-meta", "pkg/tool", "pyvenv.cfg", "lib/modules"];
/// What programs need beside their `bin` or `shims`. The rest may be a project, or credentials.
const BESIDE_PROGRAMS: &[&str] =
    &["bin", "include", "installs", "lib", "lib64", "libexec", "share", "version", "versions"];

/// The paths that commands may read. Some may not exist. Nothing is looked up in a folder that
/// `is_writable`, since a command could have put a link there.
pub(super) fn readable(is_writable: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut paths: Vec<_> = KNOWN.iter().filter_map(|pattern| expand(pattern)).collect();
    let home = env::home_dir().and_then(|home| home.canonicalize().ok()).unwrap_or_default();
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let (mut tried, mut seen) = (BTreeSet::new(), BTreeSet::new());
    while let Some(written) = folders.pop() {
        // Most links in a folder lead to the same few places.
        if !tried.insert(written.clone()) {
            continue;
        }
        let Ok(folder) = written.canonicalize() else { continue };
        if written.is_relative() || is_writable(&written) || home.starts_with(&folder) {
            continue;
        }
        paths.push(written);
        // The system's own links stay in the system, and there are thousands.
        let is_system = folder.starts_with("/usr") && !folder.starts_with("/usr/local");
        if is_system || !seen.insert(folder.clone()) {
            continue;
        }
        paths.extend(needed_beside(&folder, &home));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        for link in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())) {
            let program = link.path().canonicalize().ok().filter(|program| program.is_file());
            let Some(parent) = program.as_deref().and_then(Path::parent) else { continue };
            paths.push(link.path());
            // A program that was put in `~/Downloads` or in a project needs no other file there.
            if parent.parent() != Some(&home) && !parent.join(".git").exists() {
                folders.push(parent.to_owned());
            }
            // A link to a venv's Python leads on to the base installation, but needs the venv.
            let first = fs::read_link(link.path()).map(|target| folder.join(target));
            let venv = first.iter().filter_map(|first| first.parent());
            folders
                .extend(venv.filter(|bin| bin.join("../pyvenv.cfg").exists()).map(Path::to_owned));
        }
    }
    paths
}

fn needed_beside(programs: &Path, home: &Path) -> Vec<PathBuf> {
    let is_conventional =
        ["bin", "condabin", "sbin", "shims"].iter().any(|name| programs.ends_with(name));
    match programs.parent().filter(|_| is_conventional) {
        // `~/.local/share` holds the data of every application.
        Some(prefix) if prefix == home || prefix.ends_with(".local") => Vec::new(),
        Some(prefix) if TOOLCHAIN_MARKS.iter().any(|mark| prefix.join(mark).exists()) => {
            vec![prefix.to_owned()]
        }
        Some(prefix) => BESIDE_PROGRAMS.iter().map(|name| prefix.join(name)).collect(),
        None => Vec::new(),
    }
}
