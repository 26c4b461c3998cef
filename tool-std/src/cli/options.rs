//! The options that every subcommand takes.

use std::path::PathBuf;

use clap::Args;
use tool_std::ShellMode;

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

    /// How commands are confined: confined, restricted, host or off [default: confined]
    #[arg(long, value_name = "MODE")]
    pub shell: Option<ShellMode>,

    /// Let commands write in this folder too (repeatable)
    #[arg(long, value_name = "DIR")]
    pub allow_write: Vec<PathBuf>,

    /// Let commands use the network
    #[arg(long)]
    pub allow_network: bool,

    /// Pass this environment variable on to commands (repeatable)
    #[arg(long, value_name = "NAME")]
    pub pass_env: Vec<String>,

    /// Let fetch_url reach this host although its address is not public (repeatable)
    #[arg(long, value_name = "HOST[:PORT]")]
    pub allow_host: Vec<String>,

    /// Let fetch_url fetch what a site's robots.txt forbids
    #[arg(long)]
    pub ignore_robots_txt: bool,

    /// Send fetch_url's requests through this HTTP or HTTPS proxy
    #[arg(long, value_name = "URL")]
    pub fetch_proxy: Option<String>,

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
        self.shell = later.shell.or(self.shell.take());
        self.allow_write.extend(later.allow_write);
        self.allow_network |= later.allow_network;
        self.pass_env.extend(later.pass_env);
        self.allow_host.extend(later.allow_host);
        self.ignore_robots_txt |= later.ignore_robots_txt;
        self.fetch_proxy = later.fetch_proxy.or(self.fetch_proxy.take());
        self.events = later.events.or(self.events.take());
    }
}
