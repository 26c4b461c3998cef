//! The tools that the options ask for, from start to clean end.

use tool_core::{Context, DynTool, Registry, anyhow};
use tool_std::{Toolbox, ToolboxBuilder};

use crate::event_log::EventLog;
use crate::options::Options;
use crate::output::{note, wrong_usage};
use crate::signals::cancel_on_signal;

#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    /// The process ends with the call, so it can remember nothing.
    OneCall,
    ManyCalls,
}

pub struct Session {
    pub tools: Registry,
    /// Cancelled when a signal asks the process to end. A subcommand must then return.
    pub stop: Context,
    toolbox: Toolbox,
    event_log: Option<EventLog>,
}

impl Session {
    pub fn open(options: &Options, lifetime: Lifetime) -> anyhow::Result<Self> {
        let mut builder = builder(options);
        if lifetime == Lifetime::OneCall {
            builder = builder.read_before_write(false).max_undo_bytes(0).max_jobs(0);
        }
        let mut event_log = None;
        if let Some(path) = &options.events {
            let (log, events) =
                EventLog::open(path).map_err(|error| wrong_usage(format!("{error:#}")))?;
            builder = builder.subscribe(events);
            event_log = Some(log);
        }
        let toolbox = builder.build().map_err(wrong_usage)?;
        for warning in toolbox.warnings() {
            note(format_args!("warning: {warning}"));
        }
        let stop = Context::new();
        cancel_on_signal(&stop)?;
        Ok(Self { tools: registry(&toolbox, options)?, stop, toolbox, event_log })
    }

    /// Ends every command that still runs, and writes the last events.
    pub async fn close(self) -> anyhow::Result<()> {
        self.toolbox.shutdown().await;
        match self.event_log {
            Some(log) => log.close().await,
            None => Ok(()),
        }
    }
}

fn builder(options: &Options) -> ToolboxBuilder {
    let root = options.root.clone().unwrap_or_else(|| ".".into());
    let builder = Toolbox::builder(root).allow_network(options.allow_network);
    let builder = options.shell.into_iter().fold(builder, ToolboxBuilder::shell);
    let builder = options.allow_write.iter().fold(builder, ToolboxBuilder::allow_write);
    let builder = options.pass_env.iter().fold(builder, ToolboxBuilder::pass_env);
    options.allow_host.iter().fold(builder, ToolboxBuilder::allow_host)
}

fn registry(toolbox: &Toolbox, options: &Options) -> anyhow::Result<Registry> {
    let mut tools = Registry::new();
    tools.register_all(toolbox.all_tools())?;
    if !options.tools.is_empty() {
        tools = tools
            .subset(&options.tools)
            .map_err(|error| wrong_usage(format!("--tools: {error}")))?;
    }
    if options.read_only {
        let named = |tool: &&DynTool| !options.tools.is_empty() && !tool.hints().read_only();
        if let Some(tool) = tools.tools().iter().find(named) {
            let name = tool.name();
            return Err(wrong_usage(format!(
                "`{name}` is not read-only; take it out of --tools, or drop --read-only"
            )));
        }
        tools.retain(|tool| tool.hints().read_only());
    }
    Ok(tools)
}
