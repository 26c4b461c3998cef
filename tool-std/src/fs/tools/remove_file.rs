use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, tool};

use super::note;
use crate::fs::error::Result;
use crate::fs::store::{LastLink, Store};

#[derive(Serialize, JsonSchema)]
pub(super) struct Removed {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// Removes a file, a link (not its target) or an empty directory.
#[tool(idempotent, open_world = false)]
pub(super) fn remove_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
) -> Result<Removed> {
    let mut change = store.begin(cx)?;
    let path = change.resolve(path, LastLink::Keep)?;
    change.existing(&path)?;
    change.put(&path, None)?;
    Ok(Removed { path: path.to_string(), note: note(&change.commit()?) })
}
