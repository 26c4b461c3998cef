//! Paths in the user's home folder, or wherever a variable has moved them.

use std::env;
use std::path::PathBuf;

/// Where programs look if the variable is not set.
const DEFAULTS: &[(&str, &str)] = &[
    ("CARGO_HOME", "~/.cargo"),
    ("GOENV", "$XDG_CONFIG_HOME/go/env"),
    ("GOPATH", "~/go"),
    ("NPM_CONFIG_USERCONFIG", "~/.npmrc"),
    ("NVM_DIR", "~/.nvm"),
    ("PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf"),
    ("PYENV_ROOT", "~/.pyenv"),
    ("RUSTUP_HOME", "~/.rustup"),
    ("UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
];

/// The absolute path for a pattern such as `~/.npm` or `$CARGO_HOME/bin`.
pub(super) fn expand(pattern: &str) -> Option<PathBuf> {
    let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
    let start = match first.strip_prefix('$') {
        Some(variable) => match env::var_os(variable).filter(|value| !value.is_empty()) {
            Some(list) => env::split_paths(&list).next()?,
            None => expand(DEFAULTS.iter().find(|(name, _)| *name == variable)?.1)?,
        },
        None if first == "~" => env::home_dir()?,
        None => "/".into(),
    };
    start.is_absolute().then(|| start.join(rest).components().collect())
}
