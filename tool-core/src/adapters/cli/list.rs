//! `list` and `schema`.

use clap::Args;

use super::output::{note, printable};
use crate::{DynTool, Format, Registry};

pub(super) fn names(tools: &Registry) -> String {
    let width = tools.tools().iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    let line = |tool: &DynTool| format!("{:width$}  {}", tool.name(), first_sentence(tool));
    tools.tools().iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn first_sentence(tool: &DynTool) -> String {
    let description = printable(tool.description().trim()).replace('\n', " ");
    description.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}

/// The options of `schema`.
#[derive(Args, Debug)]
pub struct Schema {
    /// anthropic, openai-chat or openai-responses, each also with -strict; or gemini
    #[arg(long, default_value = "anthropic")]
    format: Format,
}

impl Schema {
    pub(super) fn definitions(self, tools: &Registry) -> serde_json::Result<String> {
        let definitions = tools.definitions(self.format);
        for (name, reason) in definitions.non_strict() {
            note(format_args!("note: `{name}` is not strict: {reason}"));
        }
        serde_json::to_string_pretty(&definitions)
    }
}
