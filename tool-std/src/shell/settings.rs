//! What a host can decide about the shell.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::{BuildError, BuildErrorKind, ToolboxBuilder};

/// How far shell commands are confined. It parses from, and displays as, its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShellMode {
    /// The kernel keeps writes inside the root and closes the network. It needs Linux 6.7.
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
                BuildErrorKind::Setting,
                format!("`{name}` is not a shell mode. Choose {modes}."),
            )
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// Unset means confined where the kernel can, and off elsewhere.
    pub(super) mode: Option<ShellMode>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) network: bool,
    pub(super) passed_env: Vec<String>,
    pub(super) max_jobs: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let (writable, passed_env) = Default::default();
        Self { mode: None, writable, network: false, passed_env, max_jobs: 16 }
    }
}

impl ToolboxBuilder {
    /// Sets how far shell commands are confined.
    ///
    /// Left unset, they are [`Confined`](ShellMode::Confined); where the kernel cannot do that,
    /// the shell tools are left out with one of the [`warnings`](crate::Toolbox::warnings). A mode
    /// that is set here and cannot be had fails [`build`](Self::build).
    #[must_use]
    pub fn shell(mut self, mode: ShellMode) -> Self {
        self.shell.mode = Some(mode);
        self
    }

    /// Lets confined commands also write in `folder`, and connect to the Unix sockets in it.
    ///
    /// It must exist. A relative path starts from the current directory. The file tools stay in
    /// the root.
    #[must_use]
    pub fn allow_write(mut self, folder: impl Into<PathBuf>) -> Self {
        self.shell.writable.push(folder.into());
        self
    }

    /// Lets confined commands use TCP and UDP, with any address. It is off by default.
    ///
    /// It does not govern `fetch_url`. To keep an agent offline, leave that tool out.
    #[must_use]
    pub fn allow_network(mut self, allow: bool) -> Self {
        self.shell.network = allow;
        self
    }

    /// Passes the host's environment variable `name` on to commands, if it is set.
    #[must_use]
    pub fn pass_env(mut self, name: impl Into<String>) -> Self {
        self.shell.passed_env.push(name.into());
        self
    }

    /// Sets how many background jobs may run at once, over all agents; 16 by default.
    ///
    /// With 0, `background` and `shell_job` answer that there are no jobs, which suits a process
    /// that ends after one call.
    #[must_use]
    pub fn max_jobs(mut self, limit: usize) -> Self {
        self.shell.max_jobs = limit;
        self
    }
}
