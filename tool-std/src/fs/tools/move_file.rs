use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, tool};

use crate::fs::error::Result;
use crate::fs::store::{LastLink, Node, RootPath, Store};

#[derive(Serialize, JsonSchema)]
pub(super) struct Moved {
    from: String,
    to: String,
}

impl Moved {
    pub(super) fn new(from: &RootPath, to: &RootPath) -> Self {
        Self { from: from.to_string(), to: to.to_string() }
    }
}

/// Moves or renames a file, link or directory. Never overwrites.
#[tool(destructive = false, open_world = false)]
pub(super) fn move_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    from: &str,
    /// The whole new path, in a directory that exists.
    to: &str,
) -> Result<Moved> {
    let mut change = store.begin(cx)?;
    let from = change.resolve(from, LastLink::Keep)?;
    let to = match change.existing(&from)? {
        Node::Folder(_) => change.resolve(to, LastLink::Keep)?,
        _ => change.resolve_file(to, LastLink::Keep)?,
    };
    change.rename(&from, &to)?;
    Ok(Moved::new(&from, &to))
}
