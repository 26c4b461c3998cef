//! The options that every subcommand takes.

mod fetch;
mod shell;

use std::path::PathBuf;

use clap::Args;
use tool_std::{Toolbox, ToolboxBuilder};

// A doc comment here would replace the help text of each subcommand.
#[derive(Args)]
#[command(next_help_heading = "Tools")]
#[expect(clippy::doc_markdown, reason = "this is help text")]
pub struct Options {
    /// The folder that the tools work in [default: .]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,

    /// Offer only the tools that change nothing
    #[arg(long)]
    pub read_only: bool,

    /// Offer only these tools
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub tools: Vec<String>,

    #[command(flatten)]
    shell: shell::ShellOptions,

    #[command(flatten)]
    fetch: fetch::FetchOptions,

    /// Offer dispatch_event, and append its events to this file as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
}

impl Options {
    /// Adds the options that stand after the subcommand.
    pub fn extend(&mut self, later: Self) {
        self.root = later.root.or(self.root.take());
        self.read_only |= later.read_only;
        self.tools.extend(later.tools);
        self.shell.extend(later.shell);
        self.fetch.extend(later.fetch);
        self.events = later.events.or(self.events.take());
    }

    /// A toolbox's settings, as far as the options decide them.
    pub fn builder(&self) -> ToolboxBuilder {
        let builder = Toolbox::builder(self.root.clone().unwrap_or_else(|| ".".into()));
        self.fetch.apply(self.shell.apply(builder))
    }
}
