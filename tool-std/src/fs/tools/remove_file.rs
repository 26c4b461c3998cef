use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::report;
use crate::fs::error::Result;
use crate::fs::store::Store;
use crate::roots::LastLink;

#[derive(Serialize, JsonSchema)]
pub(super) struct Removed {
    path: String,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Removed {}", self.path)
    }
}

/// Removes a file, a link (not its target) or a directory.
#[tool(idempotent, open_world = false)]
pub(super) async fn remove_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Relative to the root, or absolute inside it.
    #[arg(alias = "file_path", alias = "filePath", alias = "target_file")]
    path: String,
    /// Remove a directory with all that is in it. Otherwise it must be empty.
    #[arg(default)]
    recursive: bool,
) -> Result<ToolOutput> {
    report::change(store, cx, move |mut change| {
        let path = change.resolve(&path, LastLink::Keep)?;
        change.existing(&path)?;
        if recursive { change.remove_all(&path) } else { change.remove(&path) }?;
        Ok((Removed { path: path.to_string() }, change.commit("remove_file")?))
    })
    .await
}
