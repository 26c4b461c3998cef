//! `list` and `schema`.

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

pub(super) fn definitions(tools: &Registry, format: Format) -> serde_json::Result<String> {
    let definitions = tools.definitions(format);
    for (name, reason) in definitions.non_strict() {
        note(format_args!("note: `{name}` is not strict: {reason}"));
    }
    serde_json::to_string_pretty(&definitions)
}
