use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, tool};

use crate::fs::error::Result;
use crate::fs::store::Store;

#[derive(Serialize, JsonSchema)]
pub(super) struct Reverted {
    /// The path that is back as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    restored: Option<String>,
    /// The path that the change had created, or moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
}

/// Takes back the last write, edit, patch, move or removal of one file by these tools.
///
/// Each call goes one step further back. Refuses if something else has changed the file since.
#[tool(open_world = false)]
pub(super) fn undo_change(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
) -> Result<Reverted> {
    let undone = store.begin(cx)?.undo(path)?;
    Ok(Reverted {
        restored: undone.restored.map(|path| path.to_string()),
        removed: undone.removed.map(|path| path.to_string()),
        version: undone.version.map(|version| version.to_string()),
    })
}
