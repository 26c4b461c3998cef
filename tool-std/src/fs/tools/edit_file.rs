use tool_core::{Context, ToolOutput, tool};

use super::editing::{Replacement, edit};
use crate::fs::error::Result;
use crate::fs::store::Store;

/// Replaces one piece of text in a file that you have read, and returns the diff.
///
/// Copy `old_string` from the file, without line numbers, with enough around it to occur only once.
/// Line endings, encoding and all other bytes are kept.
#[tool(open_world = false)]
pub(super) async fn edit_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Relative to the root, or absolute inside it.
    #[arg(alias = "file_path", alias = "filePath")]
    path: String,
    /// The text to replace. Not a pattern.
    #[arg(alias = "oldString", alias = "old_str", alias = "oldText", alias = "old_text")]
    old_string: String,
    /// The text to put in its place.
    #[arg(alias = "newString", alias = "new_str", alias = "newText", alias = "new_text")]
    new_string: String,
    /// Replace every occurrence.
    #[arg(default, alias = "replaceAll")]
    replace_all: bool,
    /// Edit only if the file is at this version, as a read or a change reported it.
    expected_version: Option<String>,
) -> Result<ToolOutput> {
    let only = Replacement { old_string, new_string, replace_all };
    edit(store, cx, "edit_file", path, vec![only], expected_version).await
}
