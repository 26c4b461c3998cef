use tool_core::{Context, ToolOutput, tool};

use super::editing::{Replacement, edit};
use crate::fs::error::Result;
use crate::fs::store::Store;

/// Makes several edits to one file that you have read, each as `edit_file` would.
///
/// They apply in order, each to the result of the one before. If one fails, none is made.
#[tool(open_world = false)]
pub(super) async fn multi_edit_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Relative to the root, or absolute inside it.
    #[arg(alias = "file_path", alias = "filePath")]
    path: String,
    /// The replacements, in order.
    #[arg(length(min = 1))]
    edits: Vec<Replacement>,
    /// Edit only if the file is at this version, as a read or a change reported it.
    expected_version: Option<String>,
) -> Result<ToolOutput> {
    edit(store, cx, "multi_edit_file", path, edits, expected_version).await
}
