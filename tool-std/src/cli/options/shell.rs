//! The options of the shell tools.

use std::path::PathBuf;

use clap::Args;
use tool_std::{ShellMode, ToolboxBuilder};

#[derive(Args)]
pub struct ShellOptions {
    /// How commands are confined: confined, restricted, host or off [default: confined]
    #[arg(long, value_name = "MODE")]
    shell: Option<ShellMode>,

    /// Let commands write in this folder too (repeatable)
    #[arg(long, value_name = "DIR")]
    allow_write: Vec<PathBuf>,

    /// Let commands use the network
    #[arg(long)]
    allow_network: bool,

    /// Pass this environment variable on to commands (repeatable)
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
}

impl ShellOptions {
    pub fn extend(&mut self, later: Self) {
        self.shell = later.shell.or(self.shell.take());
        self.allow_write.extend(later.allow_write);
        self.allow_network |= later.allow_network;
        self.pass_env.extend(later.pass_env);
    }

    pub fn apply(&self, builder: ToolboxBuilder) -> ToolboxBuilder {
        let builder = builder.allow_network(self.allow_network);
        let builder = self.shell.into_iter().fold(builder, ToolboxBuilder::shell);
        let builder = self.allow_write.iter().fold(builder, ToolboxBuilder::allow_write);
        self.pass_env.iter().fold(builder, ToolboxBuilder::pass_env)
    }
}
