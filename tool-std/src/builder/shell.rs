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
    #[must_use]
    pub fn shell(mut self, mode: ShellMode) -> Self {
        self.shell.mode = Some(mode);
        self
    }

    /// Sets whether commands can read only the roots, the system, the toolchains, and what
    /// [`allow_read`](Self::allow_read) and [`allow_write`](Self::allow_write) add. It is on by
    /// default.
    #[must_use]
    pub fn confine_reads(mut self, confine: bool) -> Self {
        self.shell.confine_reads = Some(confine);
        self
    }

    /// Sets whether commands get namespaces of their own where the system allows that, as they do by
    /// default. Without them, a command has no localhost and a weaker sandbox, but sees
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
    #[must_use]
    pub fn max_jobs(mut self, limit: usize) -> Self {
        self.shell.max_jobs = limit;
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
