//! The environment variables that a command gets.

use std::env;
use std::ffi::OsString;

use crate::{BuildError, BuildErrorKind};

/// Taken from the host, as is every `LC_*`.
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

/// The variables in order of rising precedence, so that what the host passes wins.
pub(super) fn variables(passed: &[String]) -> Result<Vec<(OsString, OsString)>, BuildError> {
    if let Some(wrong) = passed.iter().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        // Whatever follows the `=` may be a secret.
        let name = wrong.split(['=', '\0']).next().unwrap_or_default();
        return Err(BuildError::new(
            BuildErrorKind::Setting,
            format!(
                "cannot pass on the variable `{name}`: give its name alone, and set its value in the \
             host's environment."
            ),
        ));
    }
    let allowed = |name: &str| {
        INHERITED.contains(&name)
            || name.starts_with("LC_")
            || passed.iter().any(|passed| passed == name)
    };
    let fixed = UNATTENDED.iter().map(|&(name, value)| (name.into(), value.into()));
    Ok(fixed.chain(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(allowed))).collect())
}
