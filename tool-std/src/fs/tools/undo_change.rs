use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, DynTool, ToolOutput, tool};

use super::count;
use super::report::{self, reporting};
use crate::fs::error::Result;
use crate::fs::store::{self, Direction, Store};

#[derive(Clone, Default, Serialize, JsonSchema)]
struct Reverted {
    /// The path that is back as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    restored: Option<String>,
    /// The path that the change had created, or moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Undone {
    #[serde(flatten)]
    only: Reverted,
    /// Without `path`: the tool whose call was taken back.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// Without `path`: each path of that call.
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<Vec<Reverted>>,
    #[serde(skip)]
    direction: Direction,
}

impl From<&store::Reverted> for Reverted {
    fn from(path: &store::Reverted) -> Self {
        Self {
            restored: path.restored.as_ref().map(ToString::to_string),
            removed: path.removed.as_ref().map(ToString::to_string),
            version: path.version.map(|version| version.to_string()),
        }
    }
}

impl fmt::Display for Reverted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.restored, &self.removed) {
            (Some(restored), Some(removed)) => write!(f, "Moved {removed} back to {restored}")?,
            (Some(restored), None) => write!(f, "Restored {restored}")?,
            (None, removed) => write!(f, "Removed {}", removed.as_deref().unwrap_or_default())?,
        }
        self.version.iter().try_for_each(|version| write!(f, "; version {version}"))
    }
}

impl fmt::Display for Undone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((tool, paths)) = self.tool.as_ref().zip(self.paths.as_ref()) else {
            return self.only.fmt(f);
        };
        match self.direction {
            Direction::Undo => write!(f, "Undid a call of {tool}")?,
            Direction::Redo => write!(f, "Redid a call of {tool}")?,
        }
        paths.iter().try_for_each(|path| write!(f, "\n{path}"))
    }
}

pub(super) fn tool(store: Store) -> DynTool {
    let can_undo_commands = store.can_undo_commands();
    let tool = if store.can_redo() {
        DynTool::new(UndoOrRedo::new(store))
    } else {
        DynTool::new(UndoChange::new(store))
    };
    let tool = reporting::<Undone>(tool);
    if !can_undo_commands {
        return tool;
    }
    let commands = "What a foreground shell command changed counts too, except in `.git` and in ignored files.";
    let description = format!("{} {commands}", tool.description());
    tool.with_description(description)
}

/// Takes back your last call that changed files, as a whole, or the last change to one file.
///
/// Each call goes one step further back. Refuses if something else has changed a file since.
#[tool(open_world = false)]
async fn undo_change(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Take back only the last change to this file.
    #[arg(alias = "file_path", alias = "filePath")]
    path: Option<String>,
) -> Result<ToolOutput> {
    reverse(store, cx, path, Direction::Undo).await
}

/// Takes back your last call that changed files, as a whole, or the last change to one file.
///
/// Each call goes one step further back. Refuses if something else has changed a file since.
#[tool(name = "undo_change", open_world = false)]
async fn undo_or_redo(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Take back only the last change to this file.
    #[arg(alias = "file_path", alias = "filePath")]
    path: Option<String>,
    /// Take back the last undo instead.
    #[arg(default)]
    redo: bool,
) -> Result<ToolOutput> {
    reverse(store, cx, path, if redo { Direction::Redo } else { Direction::Undo }).await
}

async fn reverse(
    store: &Store,
    cx: &Context,
    path: Option<String>,
    direction: Direction,
) -> Result<ToolOutput> {
    report::change(store, cx, move |change| {
        let path = path.filter(|path| !path.is_empty());
        let max_paths = change.settings().max_search_hits;
        let mut undone = change.undo(path.as_deref(), direction)?;
        let only = if let [only] = &undone.paths[..] { only.into() } else { Reverted::default() };
        if undone.paths.len() > max_paths {
            let total = count(undone.paths.len(), "path");
            undone
                .notes
                .push(format!("All {total} are taken back, and the first {max_paths} are listed."));
        }
        let paths = undone.paths.iter().take(max_paths).map(Reverted::from).collect();
        let (tool, paths) = path.is_none().then_some((undone.tool, paths)).unzip();
        Ok((Undone { only, tool, paths, direction }, undone.notes))
    })
    .await
}
