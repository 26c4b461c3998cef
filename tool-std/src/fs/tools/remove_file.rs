use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::report;
use crate::fs::error::Result;
use crate::fs::store::{LastLink, Store};

#[derive(Serialize, JsonSchema)]
pub(super) struct Removed {
    path: String,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Removed {}", self.path)
    }
}

/// Removes a file, a link (not its target) or an empty directory.
#[tool(idempotent, open_world = false)]
pub(super) async fn remove_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    #[arg(alias = "file_path", alias = "filePath", alias = "target_file")] path: String,
) -> Result<ToolOutput> {
    report::change(store, cx, move |mut change| {
        let path = change.resolve(&path, LastLink::Keep)?;
        change.existing(&path)?;
        change.remove(&path)?;
        Ok((Removed { path: path.to_string() }, change.commit("remove_file")?))
    })
    .await
}
