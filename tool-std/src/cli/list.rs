//! `list` and `schema`.

use std::process::ExitCode;

use tool_core::{Registry, anyhow};

use crate::output::print;

pub fn names(tools: &Registry) -> anyhow::Result<ExitCode> {
    let width = tools.tools().iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    for tool in tools.tools() {
        print(&format!(
            "{:width$}  {}",
            tool.name(),
            tool.description().lines().next().unwrap_or_default()
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
