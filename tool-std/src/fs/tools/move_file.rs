use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::report;
use crate::fs::disk::{Node, RootPath};
use crate::fs::error::{Result, refuse};
use crate::fs::store::Store;
use crate::roots::LastLink;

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

impl fmt::Display for Moved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Moved {} to {}", self.from, self.to)
    }
}

/// Moves or renames a file, link or directory. Never overwrites.
#[tool(destructive = false, open_world = false)]
pub(super) async fn move_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// The present path.
    #[arg(alias = "source", alias = "source_path", alias = "old_path")]
    from: String,
    /// The whole new path.
    #[arg(alias = "destination", alias = "destination_path", alias = "new_path")]
    to: String,
    /// Create missing parent directories.
    #[arg(default)]
    create_parents: bool,
) -> Result<ToolOutput> {
    report::change(store, cx, move |mut change| {
        let from = change.resolve(&from, LastLink::Keep)?;
        let to = match change.existing(&from)? {
            Node::Folder(_) => change.resolve(&to, LastLink::Keep)?,
            _ => change.resolve_file(&to, LastLink::Keep)?,
        };
        change.rename_unseen(&from, &to)?;
        if !create_parents && !change.parent_exists(&to)? {
            refuse!(
                PATH_ERROR,
                "The parent directory of `{to}` does not exist. Check the path, or set `create_parents`."
            );
        }
        Ok((Moved::new(&from, &to), change.commit("move_file")?))
    })
    .await
}
