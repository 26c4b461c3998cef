//! The settings of the shell tools.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::{BuildError, BuildErrorKind, ToolboxBuilder};

/// How far shell commands are confined. It parses from, and displays as, its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShellMode {
    /// The kernel keeps writes inside the roots, and closes the network beyond a localhost of the
    /// toolbox's own. It needs Linux 6.7.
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
    pub(super) mode: Option<ShellMode>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) confine_reads: bool,
    pub(super) readable: Vec<PathBuf>,
    pub(super) network: bool,
    pub(super) namespaces: bool,
    pub(super) domains: Vec<String>,
    pub(super) passed_env: Vec<String>,
    pub(super) max_jobs: usize,
    pub(super) max_output_bytes: usize,
    pub(super) max_kept_output_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: None,
            writable: Vec::new(),
            confine_reads: false,
            readable: Vec::new(),
            network: false,
            namespaces: true,
            domains: Vec::new(),
            passed_env: Vec::new(),
            max_jobs: 16,
            max_output_bytes: 30 << 10,
            max_kept_output_bytes: 64 << 20,
        }
    }
}

impl Settings {
    /// Refuses a restriction that another setting would cancel, since the host would rely on it.
    pub(super) fn check(&self, mode: ShellMode) -> Result<(), BuildError> {
        let (unconfined, has_domains) = (mode == ShellMode::Host, !self.domains.is_empty());
        let (limit, lifted_by) = if unconfined && self.confine_reads {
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

impl ToolboxBuilder {
    /// Sets how far shell commands are confined.
    ///
    /// Left unset, they are [`Confined`](ShellMode::Confined); where the kernel cannot do that, the
    /// shell tools are left out with one of the [`warnings`](crate::Toolbox::warnings).
    /// [`build`](Self::build) fails if a mode is set here and the system does not support it.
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

    /// Lets commands read only the roots, the system's and the toolchains' folders, and what
    /// [`allow_read`](Self::allow_read) and [`allow_write`](Self::allow_write) add. It is off by
    /// default.
    #[must_use]
    pub fn confine_reads(mut self, confine: bool) -> Self {
        self.shell.confine_reads = confine;
        self
    }

    /// Sets whether commands get namespaces of their own where the system allows that, as they do by
    /// default. Without them, a command has no localhost and can leave processes behind, but sees
    /// every file's real owner, which SSH needs.
    #[must_use]
    pub fn namespaces(mut self, namespaces: bool) -> Self {
        self.shell.namespaces = namespaces;
        self
    }

    /// Lets commands read this folder or file although [reads are confined](Self::confine_reads).
    ///
    /// It must exist. The file tools stay in the roots.
    #[must_use]
    pub fn allow_read(mut self, path: impl Into<PathBuf>) -> Self {
        self.shell.readable.push(path.into());
        self
    }

    /// Lets confined commands reach the host `name` through an HTTP proxy. Each call adds one.
    ///
    /// `*.example.com` covers the names below `example.com`, and `:PORT` narrows it to one port. A
    /// host whose address is not public also needs `allow_host`. [`build`](Self::build) fails where
    /// the system forbids namespaces, or if [`allow_network`](Self::allow_network) is on.
    #[must_use]
    pub fn allow_domain(mut self, name: impl Into<String>) -> Self {
        self.shell.domains.push(name.into());
        self
    }

    /// Lets confined commands use the host's network, with any address. It is off by default.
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

    /// Sets how many bytes of stdout and stderr together a result shows; 30 KiB by default. A value
    /// below 1 KiB counts as 1 KiB.
    #[must_use]
    pub fn max_output_bytes(mut self, bytes: usize) -> Self {
        self.shell.max_output_bytes = bytes.max(1024);
        self
    }

    /// Sets how many bytes of one command's output are kept in a file when its result is cut;
    /// 64 MiB by default, and 0 for no files.
    ///
    /// The files of finished commands take at most four times that, and the oldest go first.
    #[must_use]
    pub fn max_kept_output_bytes(mut self, bytes: u64) -> Self {
        self.shell.max_kept_output_bytes = bytes;
        self
    }
}
