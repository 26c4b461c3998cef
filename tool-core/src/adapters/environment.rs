//! The environment variables that are safe to give to another program. This is not public API.

use std::env;
use std::ffi::OsString;

const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LANGUAGE",
    "TZ",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "CARGO_HOME",
    "CONDA_PREFIX",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "NVM_DIR",
    "PYENV_ROOT",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV",
];

/// Few programs start on Windows without these.
const INHERITED_ON_WINDOWS: &[&str] =
    &["APPDATA", "COMSPEC", "LOCALAPPDATA", "PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "USERPROFILE"];

/// Nobody is there to turn a page, close an editor or answer a prompt.
const UNATTENDED: &[(&str, &str)] = &[
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PIP_NO_INPUT", "1"),
    // Python holds back what it prints to a pipe, so a job or a timeout would show nothing.
    ("PYTHONUNBUFFERED", "1"),
    ("DEBIAN_FRONTEND", "noninteractive"),
];

/// The environment for a program that a tool starts, without the host's keys and tokens.
///
/// It has the host's `PATH`, `HOME`, locale and toolchain folders, and settings that turn off pagers
/// and prompts. It is exported only for the shell of `tool-std`.
pub fn child_environment() -> Vec<(OsString, OsString)> {
    let is_inherited = |name: &str| {
        INHERITED.contains(&name)
            || name.starts_with("LC_")
            || (cfg!(windows) && INHERITED_ON_WINDOWS.contains(&name.to_uppercase().as_str()))
    };
    let fixed = UNATTENDED.iter().map(|&(name, value)| (name.into(), value.into()));
    let inherited = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited));
    fixed.chain(inherited).collect()
}
