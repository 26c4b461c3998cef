use tool_core::{Context, tool};

use super::editing::{Edited, edit};
use crate::fs::error::Result;
use crate::fs::store::Store;
use crate::fs::text::Edit;

/// Replaces one piece of text in a file that you have read, and returns the diff.
///
/// Copy `old_string` from the file, without line numbers, with enough around it to occur only once.
/// Line endings, encoding and all other bytes are kept.
#[tool(open_world = false)]
pub(super) fn edit_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
    /// The text to replace. Not a pattern.
    old_string: &str,
    new_string: &str,
    /// Replace every occurrence.
    #[arg(default)]
    replace_all: bool,
    /// Edit only if the file is at this version, as a read or a change reported it.
    expected_version: Option<&str>,
) -> Result<Edited> {
    let only = Edit { old: old_string.as_bytes(), new: new_string.as_bytes(), replace_all };
    edit(store, cx, path, &[only], expected_version)
}
