use tool_core::{Context, tool};

use crate::fs::error::Result;
use crate::fs::store::Store;

/// Takes back the last write, edit, patch, move or removal of one file by these tools.
///
/// Each call goes one step further back. Refuses if something else has changed the file since.
#[tool(open_world = false)]
pub(super) fn undo_change(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
) -> Result<String> {
    store.begin(cx)?.undo(path)
}
