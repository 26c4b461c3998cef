use schemars::JsonSchema;
use serde::Deserialize;
use tool_core::{Context, tool};

use super::editing::{Edited, edit};
use crate::fs::error::Result;
use crate::fs::store::Store;
use crate::fs::text::Edit;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Replacement {
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

/// Makes several edits to one file that you have read, each as `edit_file` would.
///
/// They apply in order, each to the result of the one before. If one fails, none is made.
#[tool(open_world = false)]
pub(super) fn multi_edit_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
    #[arg(length(min = 1))] edits: &[Replacement],
    /// Edit only if the file is at this version, as a read or a change reported it.
    expected_version: Option<&str>,
) -> Result<Edited> {
    let edits: Vec<_> = edits
        .iter()
        .map(|it| Edit {
            old: it.old_string.as_bytes(),
            new: it.new_string.as_bytes(),
            replace_all: it.replace_all,
        })
        .collect();
    edit(store, cx, path, &edits, expected_version)
}
