//! The settings of the shell tools.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::platform::Streams;
use crate::result_limit::ResultLimit;
use crate::{BuildError, BuildErrorKind};

/// How far shell commands are confined. It parses from, and displays as, its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShellMode {
    /// The kernel keeps writes inside the roots, hides the user's other files, and closes the
    /// network beyond a localhost of the toolbox's own. It needs Linux 5.15.
    Confined,
    /// Confined, and in restricted Bash: no `cd`, no redirected output, no command with a slash.
    Restricted,
    /// No sandbox: a command can do whatever the host's user can.
    Host,
    /// The shell tools are not offered.
    Off,
}

impl fmt::Display for ShellMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Confined => "confined",
            Self::Restricted => "restricted",
            Self::Host => "host",
            Self::Off => "off",
        })
    }
}

impl FromStr for ShellMode {
    type Err = BuildError;

    fn from_str(name: &str) -> Result<Self, BuildError> {
        let modes = [Self::Confined, Self::Restricted, Self::Host, Self::Off];
        modes.into_iter().find(|mode| mode.to_string() == name).ok_or_else(|| {
            let modes = "`confined`, `restricted`, `host` or `off`";
            BuildError::new(
                BuildErrorKind::InvalidSetting,
                format!("`{name}` is not a shell mode. Choose {modes}."),
            )
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// Unset means confined where the kernel can, and off elsewhere.
    pub(crate) mode: Option<ShellMode>,
    pub(crate) confine_reads: Option<bool>,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) network: bool,
    pub(crate) namespaces: bool,
    pub(crate) domains: Vec<String>,
    /// The hosts among `domains` that may have an address that is not public.
    pub(crate) private_hosts: Vec<String>,
    pub(crate) passed_env: Vec<String>,
    pub(crate) keeps_tmp: bool,
    /// Those of a command without a terminal.
    pub(crate) streams: Streams,
    pub(crate) max_jobs: usize,
    pub(crate) result_limit: ResultLimit,
    pub(crate) max_kept_output_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: None,
            confine_reads: None,
            readable: Vec::new(),
            network: false,
            namespaces: true,
            domains: Vec::new(),
            private_hosts: Vec::new(),
            passed_env: Vec::new(),
            keeps_tmp: false,
            streams: Streams::Separate,
            max_jobs: 16,
            result_limit: ResultLimit::default(),
            max_kept_output_bytes: 64 << 20,
        }
    }
}

impl Settings {
    pub(super) fn confines_reads(&self) -> bool {
        self.confine_reads != Some(false)
    }

    /// Refuses a restriction that another setting would cancel, since the host would rely on it.
    pub(super) fn check(&self, mode: ShellMode) -> Result<(), BuildError> {
        let (unconfined, has_domains) = (mode == ShellMode::Host, !self.domains.is_empty());
        let (limit, lifted_by) = if unconfined && self.confine_reads == Some(true) {
            ("--confine-reads", "--shell host")
        } else if !self.namespaces && has_domains {
            ("--allow-domain", "--no-namespaces")
        } else if unconfined && has_domains {
            ("--allow-domain", "--shell host")
        } else if self.network && has_domains {
            ("--allow-domain", "--allow-network")
        } else {
            return Ok(());
        };
        let message =
            format!("`{limit}` limits nothing when `{lifted_by}` is set. Choose one of them.");
        Err(BuildError::new(BuildErrorKind::InvalidSetting, message))
    }
}
