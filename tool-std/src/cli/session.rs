//! The tools that the options ask for, from start to clean end.

use tool_core::{Context, DynTool, Registry, anyhow};
use tool_std::Toolbox;

use crate::event_log::EventLog;
use crate::options::Options;
use crate::output::{note, wrong_usage};
use crate::signals::cancel_on_signal;

#[derive(Clone, Copy)]
pub enum Lifetime<'a> {
    /// The process ends with a call of this tool, so only a state directory remembers anything.
    OneCall(&'a str),
    ManyCalls,
}

pub struct Session {
    pub tools: Registry,
    /// Cancelled when a signal asks the process to end. A subcommand must then return.
    pub stop: Context,
    /// Whether the root is only the current folder, for want of `--root`.
    pub has_default_root: bool,
    pub toolbox: Toolbox,
    event_log: Option<EventLog>,
}

impl Session {
    pub fn open(options: &Options, lifetime: Lifetime<'_>) -> anyhow::Result<Self> {
        let mut builder = options.builder();
        if let Lifetime::OneCall(_) = lifetime {
            if options.state_dir.is_none() {
                builder = builder.read_before_write(false).max_undo_bytes(0);
            }
            builder = builder.max_jobs(0).max_kept_output(0);
        }
        let mut event_log = None;
        if let Some(path) = &options.events {
            let log = EventLog::open(path).map_err(|error| wrong_usage(format!("{error:#}")))?;
            event_log = Some(log.clone());
            builder = builder.on_event(move |event| log.write(event));
        }
        let toolbox = builder.build().map_err(wrong_usage)?;
        for warning in toolbox.warnings() {
            note(format_args!("warning: {warning}"));
        }
        let stop = Context::new();
        cancel_on_signal(&stop)?;
        let mut offered = offered(&toolbox, options)?;
        if let Lifetime::OneCall(name) = lifetime {
            let is_called = |tool: &DynTool| tool.name() == name;
            if offered.iter().any(is_called) {
                // Registering a tool builds its schemas, and only a wrong name needs the others.
                offered.retain(is_called);
            } else if toolbox.all_tools().iter().any(is_called) {
                note(format_args!("note: --read-only or --tools leaves `{name}` out"));
            }
        }
        let mut tools = Registry::new();
        tools.register_all(offered)?;
        Ok(Self { tools, stop, has_default_root: options.root.is_none(), toolbox, event_log })
    }

    /// Ends every command that still runs. Fails if an event could not be written.
    pub async fn close(self) -> anyhow::Result<()> {
        self.toolbox.shutdown().await;
        self.event_log.map_or(Ok(()), EventLog::close)
    }
}

fn offered(toolbox: &Toolbox, options: &Options) -> anyhow::Result<Vec<DynTool>> {
    if options.tools.is_empty() {
        return Ok(if options.read_only { toolbox.read_only_tools() } else { toolbox.all_tools() });
    }
    let tools =
        toolbox.tools(&options.tools).map_err(|error| wrong_usage(format!("--tools: {error}")))?;
    match tools.iter().find(|tool| options.read_only && !tool.hints().read_only()) {
        None => Ok(tools),
        Some(tool) => Err(wrong_usage(format!(
            "`{}` is not read-only; take it out of --tools, or drop --read-only",
            tool.name()
        ))),
    }
}
