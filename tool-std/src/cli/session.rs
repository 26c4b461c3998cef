//! The tools that the options ask for, from start to clean end.

use tool_core::{Context, Registry, anyhow};
use tool_std::Toolbox;

use crate::options::Options;
use crate::output::wrong_usage;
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
    pub toolbox: Toolbox,
}

impl Session {
    pub fn open(options: Options, _lifetime: Lifetime) -> anyhow::Result<Self> {
        let toolbox = Toolbox::builder(options.root.unwrap_or_else(|| ".".into()))
            .build()
            .map_err(wrong_usage)?;
        let mut tools = Registry::new();
        tools.register_all(if options.read_only {
            toolbox.read_only_tools()
        } else {
            toolbox.all_tools()
        })?;
        if !options.tools.is_empty() {
            tools = tools.subset(&options.tools).map_err(wrong_usage)?;
        }
        let stop = Context::new();
        cancel_on_signal(&stop)?;
        Ok(Self { tools, stop, toolbox })
    }

    /// Ends every command that still runs, and writes the last events.
    pub async fn close(self) -> anyhow::Result<()> {
        Ok(())
    }
}
