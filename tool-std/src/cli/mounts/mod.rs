//! `--mcp-config`: the tools of other MCP servers, beside the standard ones.

mod client;
mod entry;
mod env_file;
mod file;
mod restrictions;
mod variables;

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::timeout;
use tool_core::mcp::Server;
use tool_core::mcp_client::{Event, EventKind, McpClient, ServerConfig};
use tool_core::{DynTool, Registry, ToolError, anyhow};

pub use self::file::read;
use crate::options::Options;
use crate::output::{note, printable};

/// The tag of every mounted tool.
const TAG: &str = "mcp";

/// A server that a file lists.
pub struct Listed {
    name: String,
    prefix: String,
    /// `None` if its entry is turned off or cannot be used.
    config: Option<ServerConfig>,
}

impl Listed {
    fn new(name: String, config: Option<ServerConfig>) -> Self {
        // The prefix depends on the name alone.
        Self { prefix: ServerConfig::http(&name, "").prefix(), name, config }
    }

    /// Whether a tool of this name would be this server's.
    pub fn owns(&self, tool: &str) -> bool {
        tool.starts_with(&self.prefix)
    }

    /// Whether a word of `--tools` stands for tools of this server: one of them, or all.
    fn is_chosen_by(&self, word: &str) -> bool {
        word == TAG || word == self.name || self.owns(word)
    }
}

/// Whether a word of `--tools` stands for mounted tools, even if no server offers them now.
pub fn is_mounted(word: &str, servers: &[Listed], options: &Options) -> bool {
    (word == TAG && !options.mcp_config.is_empty())
        || servers.iter().any(|server| server.is_chosen_by(word))
}

pub struct Mounts {
    client: McpClient,
    servers: Vec<Listed>,
    read_only: bool,
    defer_loading: bool,
    /// What `--tools` names of these servers, if it was given.
    chosen: Option<Vec<String>>,
}

impl Mounts {
    /// Starts those of the servers that `--tools` leaves in.
    pub fn start(mut servers: Vec<Listed>, options: &Options, can_ask: bool) -> Self {
        if options.search_tools && options.mcp_config.is_empty() {
            note(
                "warning: --search-tools applies to the tools of --mcp-config, which is not given",
            );
        }
        let chosen = (!options.tools.is_empty()).then(|| {
            servers.retain(|server| options.tools.iter().any(|word| server.is_chosen_by(word)));
            let is_ours = |word: &&String| is_mounted(word, &servers, options);
            options.tools.iter().filter(is_ours).cloned().collect()
        });
        let is_verbose = options.mcp_log;
        let configs = servers.iter().filter_map(|server| server.config.clone());
        let configs =
            configs.map(|config| config.with_logging(is_verbose).with_elicitation(can_ask));
        let client = McpClient::start(configs, move |event| show(&event, is_verbose));
        let (read_only, defer_loading) = (options.read_only, options.search_tools);
        Self { client, servers, read_only, defer_loading, chosen }
    }

    /// Waits for the servers, for at most `patience`, and adds their tools.
    pub async fn add_to(&mut self, tools: &mut Registry, patience: Duration) -> anyhow::Result<()> {
        if timeout(patience, self.client.ready()).await.is_err() {
            note("note: some MCP servers are still starting; their tools will be added later");
        } else {
            self.warn_of_missing_tools();
        }
        // What has arrived so far is no change to announce.
        let _nothing_arrived = timeout(Duration::ZERO, self.client.changed()).await;
        self.update(tools)
    }

    /// Replaces the mounted tools of `tools` with the current ones.
    pub fn update(&self, tools: &mut Registry) -> anyhow::Result<()> {
        let mut current = self.client.tools();
        current.retain(|tool| {
            let is_chosen = |chosen: &Vec<String>| chosen.iter().any(|word| names(word, tool));
            self.chosen.as_ref().is_none_or(is_chosen) && self.admits(tool)
        });
        tools.retain(|tool| !names(TAG, tool));
        let current = current.into_iter().map(|tool| tool.with_defer_loading(self.defer_loading));
        Ok(tools.register_all(current)?)
    }

    /// A client that tells of the changes since the tools were added.
    pub fn client(&self) -> McpClient {
        self.client.clone()
    }

    /// Keeps the list that `server` offers current.
    pub async fn follow(&self, server: &Server) -> anyhow::Result<Infallible> {
        let mut client = self.client();
        loop {
            client.changed().await;
            let mut tools = server.tools();
            self.update(&mut tools)?;
            server.set_tools(tools);
        }
    }

    /// The error for a call of `tool`, if its server has listed no tools. The name may be right.
    pub fn unavailable(&self, tool: &str) -> Option<ToolError> {
        let server = self.servers.iter().find(|server| server.owns(tool))?;
        let message = format!(
            "the call did not run, because the MCP server `{}` offers no tools; check its entry, or add --mcp-log",
            server.name
        );
        let has_tools = self.client.tools().iter().any(|listed| server.owns(listed.name()));
        (!has_tools).then(|| ToolError::new(McpClient::UNAVAILABLE, message))
    }

    pub async fn shutdown(&self) {
        self.client.shutdown().await;
    }

    fn admits(&self, tool: &DynTool) -> bool {
        !self.read_only || tool.hints().read_only()
    }

    /// These are no errors, since a server may be down or may list the tool later.
    fn warn_of_missing_tools(&self) {
        let tools = self.client.tools();
        for word in self.chosen.iter().flatten() {
            if !tools.iter().any(|tool| names(word, tool)) {
                note(format_args!("warning: --tools: no MCP server offers `{word}` now"));
            }
        }
        if !tools.is_empty() && !tools.iter().any(|tool| self.admits(tool)) {
            note(
                "note: --read-only leaves out every MCP tool; a server's hints count only if its entry has \"trust\": true",
            );
        }
    }
}

fn names(word: &str, tool: &DynTool) -> bool {
    tool.name() == word || tool.tags().iter().any(|tag| tag == word)
}

fn show(event: &Event, is_verbose: bool) {
    let line = printable(&event.to_string());
    match event.kind() {
        EventKind::Connected | EventKind::Log if is_verbose => note(line),
        EventKind::Connected | EventKind::Log => {}
        _ => note(format_args!("warning: {line}")),
    }
}
