//! The settings of the shell tools.

use std::path::PathBuf;

use super::ToolboxBuilder;
use crate::shell::{ShellMode, Streams};

impl ToolboxBuilder {
    /// Sets how far shell commands are confined.
    ///
    /// Left unset, they are [`Confined`](ShellMode::Confined); where the kernel cannot do that, the
    /// shell tools are left out with one of the [`warnings`](crate::Toolbox::warnings).
    /// [`build`](Self::build) fails if a mode is set here and the system does not support it.
    ///
    /// Two forks of this process supervise each sandboxed command. They share its memory, but keep
    /// the old copy of each page that it changes while the command runs.
    #[must_use]
    pub fn shell(mut self, mode: ShellMode) -> Self {
        self.shell.mode = Some(mode);
        self
    }

    /// Sets whether commands can read only the roots, the system, the toolchains, and what
    /// [`allow_read`](Self::allow_read) and [`allow_write`](Self::allow_write) add. It is on by
    /// default.
    ///
    /// - The system is `/usr`, `/etc`, `/opt`, `/proc`, `/sys`, and the folders of Nix, Guix, Snap
    ///   and Homebrew.
    /// - The toolchains are each folder on the `PATH` that does not hold the home folder, those
    ///   that its links lead to, and what they need beside them, such as `lib` or a whole venv. To
    ///   these come the folders of asdf, Cargo (not its credentials), fnm, mise, nvm, pipx, pnpm,
    ///   Poetry, pyenv, rbenv, rustup, SDKMAN, uv, virtualenvwrapper and Volta.
    /// - Commands get copies, without tokens and passwords, of the settings of Git, Bun, Bundler,
    ///   Cargo, Conda, `gem`, Go, Gradle's init scripts, Maven, npm, `nuget`, pip, pnpm, Poetry,
    ///   sbt, uv and Yarn.
    /// - The work tree around a root is readable, unless it holds the home folder.
    ///
    /// With `false`, commands can read whatever the user can, except in `/tmp`, `/dev` and
    /// `~/.cache`. The home folder is then the user's, and read-only but for the caches.
    #[must_use]
    pub fn confine_reads(mut self, confine: bool) -> Self {
        self.shell.confine_reads = Some(confine);
        self
    }

    /// Sets whether commands get namespaces of their own where the system allows that, as they do by
    /// default. Without them, a command has no localhost and a weaker sandbox, but sees
    /// every file's real owner, which SSH needs.
    ///
    /// Without them, a settings file that holds a login is unreadable. Go, npm, pip and uv get a
    /// copy instead, as does Git if all its settings are in one file. Other programs need
    /// [`allow_read`](Self::allow_read).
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
    ///
    /// Programs find the proxy through `HTTP_PROXY`, `HTTPS_PROXY` and `NODE_USE_ENV_PROXY`. Denied
    /// connections are counted for the whole toolbox, so a result's note about one can come from
    /// another command that ran at the same time.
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
    ///
    /// In every mode, commands otherwise get only these, with the values that they had at
    /// [`build`](Self::build):
    ///
    /// - `PATH`, `HOME`, `USER`, `LOGNAME`, `LANG`, `LANGUAGE`, `LC_*`, `TZ`, `XDG_CACHE_HOME`,
    ///   `XDG_CONFIG_HOME`, `XDG_DATA_HOME`, `SSL_CERT_DIR` and `SSL_CERT_FILE`.
    /// - `CARGO_HOME`, `RUSTUP_HOME`, `RUSTUP_TOOLCHAIN`, `GOPATH`, `GOROOT`, `JAVA_HOME`,
    ///   `NVM_DIR`, `PYENV_ROOT`, `VIRTUAL_ENV` and `CONDA_PREFIX`.
    /// - Those that name a package registry or its certificates, such as `PIP_INDEX_URL` and
    ///   `GOPROXY`, without a URL's password.
    ///
    /// Further variables are set to turn off pagers, colour, prompts, Git's editor and Python's
    /// output buffering.
    #[must_use]
    pub fn pass_env(mut self, name: impl Into<String>) -> Self {
        self.shell.passed_env.push(name.into());
        self
    }

    /// Sets whether this toolbox's temporary files stay for the next one on the same root, which
    /// suits a process that ends after one call. By default they are removed with the toolbox.
    #[must_use]
    pub fn keep_tmp(mut self, keep: bool) -> Self {
        self.shell.keeps_tmp = keep;
        self
    }

    /// Sets whether a command's stdout and stderr are merged in the order in which they were
    /// written, so that a model sees each error in its place. The data then has both in `stdout`.
    ///
    /// By default they are kept apart, for programs and scripts that read the data.
    #[must_use]
    pub fn merge_output(mut self, merge: bool) -> Self {
        self.shell.streams = if merge { Streams::Merged } else { Streams::Separate };
        self
    }

    /// Sets how many background jobs may run at once, over all agents; 16 by default.
    ///
    /// With 0, `background` and `shell_job` answer that there are no jobs, which suits a process
    /// that ends after one call.
    ///
    /// The 64 jobs that ended last can still be read.
    #[must_use]
    pub fn max_jobs(mut self, limit: usize) -> Self {
        self.shell.max_jobs = limit;
        self
    }

    /// Sets how many bytes of one command's output are kept in a file when its result is cut;
    /// 64 MiB by default, and 0 for no files.
    ///
    /// The files of finished commands take at most four times that, and the oldest go first.
    ///
    /// A file has both streams unchanged, with whole lines in the order of arrival, or the text of
    /// a terminal. Commands can read it, but not write to it.
    #[must_use]
    pub fn max_kept_output_bytes(mut self, bytes: u64) -> Self {
        self.shell.max_kept_output_bytes = bytes;
        self
    }
}
