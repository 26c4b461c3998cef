//! The options of the shell tools.

use std::path::PathBuf;

use clap::Args;
use tool_std::{ShellMode, ToolboxBuilder};

#[derive(Args)]
pub struct ShellOptions {
    /// How commands are confined: confined, restricted, host or off [default: confined]
    #[arg(long, value_name = "MODE")]
    shell: Option<ShellMode>,

    /// Let commands write here too, or let any tool change this protected path (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,

    /// Let commands read only the roots, the system and the toolchains [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    confine_reads: Option<bool>,

    /// Let commands read this folder or file too (repeatable)
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,

    /// Let commands reach this host through a proxy; *.NAME covers those below it (repeatable)
    #[arg(long, value_name = "NAME")]
    pub allow_domain: Vec<String>,

    /// Let commands use the whole network, and the host's localhost
    #[arg(long)]
    allow_network: bool,

    /// Confine commands without namespaces: no localhost, but files show their real owners
    #[arg(long)]
    no_namespaces: bool,

    /// Pass this environment variable on to commands (repeatable)
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
}

impl ShellOptions {
    pub fn extend(&mut self, later: Self) {
        self.shell = later.shell.or(self.shell.take());
        self.allow_write.extend(later.allow_write);
        self.confine_reads = later.confine_reads.or(self.confine_reads);
        self.allow_read.extend(later.allow_read);
        self.allow_domain.extend(later.allow_domain);
        self.allow_network |= later.allow_network;
        self.no_namespaces |= later.no_namespaces;
        self.pass_env.extend(later.pass_env);
    }

    pub fn apply(&self, builder: ToolboxBuilder) -> ToolboxBuilder {
        let builder = builder.allow_network(self.allow_network);
        let builder = self.confine_reads.into_iter().fold(builder, ToolboxBuilder::confine_reads);
        let builder = builder.namespaces(!self.no_namespaces);
        let builder = self.allow_read.iter().fold(builder, ToolboxBuilder::allow_read);
        let builder = self.allow_domain.iter().fold(builder, ToolboxBuilder::allow_domain);
        let builder = self.shell.into_iter().fold(builder, ToolboxBuilder::shell);
        let builder = self.allow_write.iter().fold(builder, ToolboxBuilder::allow_write);
        self.pass_env.iter().fold(builder, ToolboxBuilder::pass_env)
    }
}
