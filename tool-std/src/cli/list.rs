//! `list` and `schema`.

use std::process::ExitCode;

use clap::Args;
use tool_core::{Format, Registry, anyhow};

use crate::output::{note, print, printable};

pub fn names(tools: &Registry) -> anyhow::Result<ExitCode> {
    let width = tools.tools().iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    for tool in tools.tools() {
        let description = printable(tool.description().trim()).replace('\n', " ");
        let sentence = description.split_inclusive(". ").next().unwrap_or_default();
        print(&format!("{:width$}  {}", tool.name(), sentence.trim_end()))?;
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Args)]
pub struct Schema {
    /// anthropic, openai-chat or openai-responses, each also with -strict; or gemini
    #[arg(long, default_value = "anthropic")]
    format: Format,
}

impl Schema {
    pub fn run(self, tools: &Registry) -> anyhow::Result<ExitCode> {
        let definitions = tools.definitions(self.format);
        for (name, reason) in definitions.non_strict() {
            note(format_args!("note: `{name}` is not strict: {reason}"));
        }
        print(&serde_json::to_string_pretty(&definitions)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
