//! The options that every subcommand takes.

mod fetch;
mod shell;
mod sizes;

use std::path::PathBuf;

use clap::Args;
use tool_std::{Toolbox, ToolboxBuilder};

use crate::results::Results;

// A doc comment here would replace the help text of each subcommand.
#[derive(Args)]
#[command(next_help_heading = "Tools")]
#[expect(clippy::doc_markdown, reason = "this is help text")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Options {
    /// The folder that the tools work in [default: .]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,

    /// Let the tools read and change this folder too (repeatable)
    #[arg(long, value_name = "DIR")]
    add_root: Vec<PathBuf>,

    /// Let the tools read this folder too (repeatable)
    #[arg(long, value_name = "DIR")]
    read_root: Vec<PathBuf>,

    /// Keep the undo history in this folder [default: $XDG_STATE_HOME/tool-std]
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,

    /// How results are written [default: text]
    #[arg(long, value_name = "STYLE")]
    pub results: Option<Results>,

    /// Offer only the tools that change nothing, and fetch_url only if --tools names it
    #[arg(long)]
    pub read_only: bool,

    /// Offer only these tools. The name of an MCP server stands for all of its tools, and `mcp` for
    /// those of all servers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub tools: Vec<String>,

    /// Offer run_script too, with which a model calls the other tools from JavaScript
    #[arg(long)]
    pub scripts: bool,

    #[command(flatten)]
    shell: shell::ShellOptions,

    #[command(flatten)]
    fetch: fetch::FetchOptions,

    #[command(flatten)]
    pub sizes: sizes::SizeOptions,

    /// Offer dispatch_event, and append its events to this file as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,

    /// Offer the tools of the MCP servers in this file too, as SERVER__TOOL. It has `mcpServers`, or
    /// VS Code's `servers` (repeatable)
    #[arg(long, value_name = "FILE")]
    pub mcp_config: Vec<PathBuf>,

    /// Show what those servers log
    #[arg(long)]
    pub mcp_log: bool,

    /// Show the model an overview of those servers' tools and a search, instead of every definition
    #[arg(long)]
    pub search_tools: bool,
}

impl Options {
    /// Adds the options that stand after the subcommand.
    pub fn extend(&mut self, later: Self) {
        self.root = later.root.or(self.root.take());
        self.add_root.extend(later.add_root);
        self.read_root.extend(later.read_root);
        self.state_dir = later.state_dir.or(self.state_dir.take());
        self.results = later.results.or(self.results);
        self.read_only |= later.read_only;
        self.tools.extend(later.tools);
        self.scripts |= later.scripts;
        self.shell.extend(later.shell);
        self.fetch.extend(later.fetch);
        self.sizes.extend(&later.sizes);
        self.events = later.events.or(self.events.take());
        self.mcp_config.extend(later.mcp_config);
        self.mcp_log |= later.mcp_log;
        self.search_tools |= later.search_tools;
    }

    pub fn named_hosts(&self) -> Vec<String> {
        [&*self.fetch.allow_host, &self.shell.allow_domain].concat()
    }

    /// A toolbox's settings, as far as the options decide them.
    pub fn builder(&self) -> ToolboxBuilder {
        let builder = Toolbox::builder(self.root.clone().unwrap_or_else(|| ".".into()));
        let builder = self.add_root.iter().fold(builder, ToolboxBuilder::add_root);
        let builder = self.read_root.iter().fold(builder, ToolboxBuilder::read_root);
        let builder = self.mcp_config.iter().fold(builder, ToolboxBuilder::protect);
        let builder = self.state_dir.iter().fold(builder, ToolboxBuilder::state_dir);
        self.fetch.apply(self.shell.apply(self.sizes.apply(builder)))
    }
}
