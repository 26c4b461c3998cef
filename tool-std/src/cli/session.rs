//! The tools that the options ask for, from start to clean end.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use tool_core::cli::cancel_on_signal;
use tool_core::scripts::RunScript;
use tool_core::{Context, DynTool, Registry, anyhow};
use tool_std::{BuildError, Toolbox, ToolboxBuilder};

use crate::event_log::EventLog;
use crate::mounts::{self, Listed, Mounts};
use crate::options::Options;
use crate::output::{note, wrong_usage};
use crate::results::Results;

#[derive(Clone, Copy)]
pub enum Lifetime<'a> {
    /// The process ends with a call of this tool.
    OneCall(&'a str),
    ManyCalls,
    Server,
}

pub struct Session {
    pub tools: Registry,
    /// Cancelled when a signal asks the process to end. A subcommand must then return.
    pub stop: Context,
    /// Whether the root is only the current folder, for want of `--root`.
    pub has_default_root: bool,
    /// The hosts that flags allow the tools to reach.
    pub named_hosts: Vec<String>,
    pub toolbox: Toolbox,
    pub mounts: Mounts,
    event_log: Option<EventLog>,
}

impl Session {
    pub fn open(
        options: &Options,
        lifetime: Lifetime<'_>,
        gives_data: bool,
    ) -> anyhow::Result<Self> {
        let mut servers = mounts::read(&options.mcp_config)?;
        let results = options.results.unwrap_or_default();
        // Only the data has a use for separate streams, and they lose their order.
        let is_data_read = gives_data || options.scripts || results == Results::Json;
        let mut builder = options.builder().merge_output(!is_data_read);
        if let Lifetime::OneCall(_) = lifetime {
            builder = builder.read_before_write(options.state_dir.is_some());
            builder = builder.max_jobs(0).max_kept_output_bytes(0).keep_tmp(true);
        }
        let mut tools = Registry::new();
        let event_log = options.events.as_deref().map(EventLog::open).transpose();
        let event_log = event_log.map_err(|error| wrong_usage(format!("{error:#}")))?;
        if let Some(log) = &event_log {
            builder = builder.subscribe(log.subscriber(&mut tools));
        }
        let stop = Context::new();
        cancel_on_signal(&stop)?;
        let mut toolbox = build(builder, options).map_err(wrong_usage)?;
        // The toolbox itself is the one agent that successive processes share.
        match lifetime {
            Lifetime::OneCall(_) => {}
            Lifetime::ManyCalls if options.state_dir.is_some() => {}
            Lifetime::ManyCalls | Lifetime::Server => toolbox = toolbox.for_agent(),
        }
        for warning in toolbox.warnings() {
            note(format_args!("warning: {warning}"));
        }
        let mut offered = offered(&toolbox, &servers, options)?;
        if matches!(lifetime, Lifetime::Server)
            && offered.iter().any(|tool| tool.name() == "run_shell_command")
        {
            tokio::spawn(toolbox.prepare_undo());
        }
        if let Lifetime::OneCall(name) = lifetime {
            let is_called = |tool: &DynTool| tool.name() == name;
            if offered.iter().any(is_called) {
                // Registering a tool builds its schemas, and only a wrong name needs the others.
                offered.retain(is_called);
                servers.clear();
            } else if servers.iter().any(|server| server.owns(name)) {
                servers.retain(|server| server.owns(name));
            } else if toolbox.all_tools().iter().any(is_called) {
                note(format_args!("note: --read-only or --tools leaves `{name}` out"));
            }
        }
        let limit = &mut tools.limits_mut().max_result_bytes;
        *limit = options.sizes.room_for_a_result().max(*limit);
        results.register(offered, &mut tools)?;
        if options.scripts {
            tools.register_tool(RunScript::new())?;
        }
        let mounts = Mounts::start(servers, options, matches!(lifetime, Lifetime::Server));
        let has_default_root = options.root.is_none();
        let named_hosts = options.named_hosts();
        Ok(Self { tools, stop, has_default_root, named_hosts, toolbox, mounts, event_log })
    }

    /// Adds the tools of the MCP servers that start within `patience`.
    pub async fn mount(&mut self, patience: Duration) -> anyhow::Result<()> {
        tokio::select! {
            biased;
            added = self.mounts.add_to(&mut self.tools, patience) => added,
            () = self.stop.cancelled() => anyhow::bail!("interrupted"),
        }
    }

    /// Ends every command and server that still runs. Fails if an event could not be written.
    pub async fn close(self) -> anyhow::Result<()> {
        tokio::join!(self.toolbox.shutdown(), self.mounts.shutdown());
        self.event_log.map_or(Ok(()), EventLog::close)
    }
}

/// Builds the toolbox with the user's state directory, unless the options name one.
fn build(builder: ToolboxBuilder, options: &Options) -> Result<Toolbox, BuildError> {
    if options.state_dir.is_some() {
        return builder.build();
    }
    // Without `HOME`, the system's list of users has the home folder.
    let in_home = env::home_dir().map(|home| home.join(".local/state"));
    let folders = [env::var_os("XDG_STATE_HOME").map(PathBuf::from), in_home];
    // A container may have no home, or none that can be written.
    let cause = match folders.into_iter().flatten().find(|folder| folder.is_absolute()) {
        Some(folder) => match builder.clone().state_dir(folder.join("tool-std")).build() {
            Ok(toolbox) => return Ok(toolbox),
            Err(error) => error.to_string(),
        },
        None => "there is no home folder.".to_owned(),
    };
    let toolbox = builder.build()?;
    note(format_args!(
        "warning: {cause} The undo history ends with this process; --state-dir keeps it."
    ));
    Ok(toolbox)
}

/// The standard tools that the options leave in.
fn offered(
    toolbox: &Toolbox,
    servers: &[Listed],
    options: &Options,
) -> anyhow::Result<Vec<DynTool>> {
    if options.tools.is_empty() {
        return Ok(if options.read_only { toolbox.read_only_tools() } else { toolbox.all_tools() });
    }
    let is_standard = |word: &&String| !mounts::is_mounted(word, servers, options);
    let tools = toolbox
        .tools(options.tools.iter().filter(is_standard))
        .map_err(|error| wrong_usage(format!("--tools: {error}")))?;
    // An independent tool, such as a fetch, changes nothing here. It can send data out, so it has to
    // be named.
    let changes = |tool: &&DynTool| !tool.hints().independent();
    match tools.iter().find(|tool| options.read_only && changes(tool)) {
        None => Ok(tools),
        Some(tool) => Err(wrong_usage(format!(
            "`{}` is not read-only; take it out of --tools, or drop --read-only",
            tool.name()
        ))),
    }
}
