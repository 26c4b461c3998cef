//! What commands need to read where reads are confined: the system and the toolchains.

use std::env;
use std::path::{Path, PathBuf};

const SYSTEM: &[&str] = &[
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
];

/// Toolchains: the variable that names a folder, its default in the home folder, and the parts of it
/// that are readable. Where a folder also holds credentials, its other parts are listed.
const TOOLCHAINS: &[(&str, Option<&str>, &[&str])] = &[
    ("CARGO_HOME", Some(".cargo"), &["bin", "config", "config.toml", "env", "git", "registry"]),
    ("CONDA_PREFIX", None, &[""]),
    ("GOPATH", Some("go"), &["bin", "pkg"]),
    ("GOROOT", None, &[""]),
    ("JAVA_HOME", None, &[""]),
    ("NVM_DIR", Some(".nvm"), &[""]),
    ("PYENV_ROOT", Some(".pyenv"), &[""]),
    ("RUSTUP_HOME", Some(".rustup"), &[""]),
    ("SSL_CERT_DIR", None, &[""]),
    ("SSL_CERT_FILE", None, &[""]),
    ("VIRTUAL_ENV", None, &[""]),
    ("XDG_CONFIG_HOME", Some(".config"), &["git/attributes", "git/config", "git/ignore"]),
    (
        "XDG_DATA_HOME",
        Some(".local/share"),
        &["fnm", "mise", "pipx", "pnpm", "uv/python", "uv/tools"],
    ),
    (
        "HOME",
        None,
        &[
            ".asdf",
            ".gitconfig",
            ".gitignore",
            ".gitignore_global",
            ".local/lib",
            ".rbenv",
            ".sdkman",
            ".volta",
        ],
    ),
];

/// The paths that exist here, with the folders of the `PATH`.
pub(super) fn system_and_toolchains(writable: &[PathBuf]) -> Vec<PathBuf> {
    let home = env::home_dir();
    let mut paths: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).collect();
    paths.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    for &(variable, default, parts) in TOOLCHAINS {
        let folder = env::var_os(variable).map(PathBuf::from);
        if let Some(folder) = folder.or_else(|| Some(home.as_ref()?.join(default?))) {
            paths.extend(parts.iter().map(|part| folder.join(part).components().collect()));
        }
    }

    let resolve = |path: &Path| path.canonicalize().ok();
    let home = home.as_deref().and_then(resolve);
    let writable: Vec<PathBuf> = writable.iter().filter_map(|folder| resolve(folder)).collect();
    // A command of an earlier toolbox could have put a link there, as in place of `.venv`.
    let is_in_writable_folder = |path: &Path| {
        let mut parents = path.ancestors().skip(1).filter_map(resolve);
        parents.any(|parent| writable.iter().any(|folder| parent.starts_with(folder)))
    };
    paths.retain(|path| path.is_absolute() && !is_in_writable_folder(path));
    let holds_home = |path: &Path| home.as_ref().is_some_and(|home| home.starts_with(path));
    let mut paths: Vec<PathBuf> =
        paths.iter().filter_map(|path| resolve(path)).filter(|path| !holds_home(path)).collect();
    // Each path costs a descriptor, and a rule for every command.
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
