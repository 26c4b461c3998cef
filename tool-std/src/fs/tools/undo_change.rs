use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::count::count;
use super::report;
use crate::fs::disk::file_version;
use crate::fs::error::Result;
use crate::fs::store::{Record, Store, UndoRequest};

#[derive(Serialize, JsonSchema)]
pub(super) struct Undone {
    /// The step that was taken back.
    step: u64,
    /// The tool whose call that was.
    tool: String,
    paths: Vec<Reverted>,
    #[serde(skip)]
    is_redo: bool,
}

#[derive(Serialize, JsonSchema)]
struct Reverted {
    /// The path that is back as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    restored: Option<String>,
    /// The path that the step had created, or moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
}

/// A move that is taken back restores one path and removes another.
impl From<&Record> for Reverted {
    fn from(record: &Record) -> Self {
        let Record { path, from, before, .. } = record;
        Self {
            restored: before.is_some().then(|| record.source().to_string()),
            removed: (before.is_none() || from.is_some()).then(|| path.to_string()),
            version: file_version(before.as_ref()).map(String::from),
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
        let verb = if self.is_redo { "Redid" } else { "Undid" };
        match self.tool.as_str() {
            "" => write!(f, "{verb} changes by other programs (step {})", self.step)?,
            tool => write!(f, "{verb} a call of {tool} (step {})", self.step)?,
        }
        self.paths.iter().try_for_each(|path| write!(f, "\n{path}"))
    }
}

/// Takes back your last step that changed files: a call of a file tool, a shell command or a job.
///
/// Each call goes one step further back. What is in `.git` and in ignored directories is not covered
/// for commands. Refuses if something else has changed a file since, and then lists earlier steps.
#[tool(open_world = false)]
pub(super) async fn undo_change(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Take back only the last change to this file or directory.
    #[arg(alias = "file_path", alias = "filePath")]
    path: Option<String>,
    /// Take back the step with this number instead.
    step: Option<u64>,
    /// Paths to leave as they are, such as a file that the user saved during a command.
    #[arg(default)]
    except: Vec<String>,
    /// Take back the last undo instead.
    #[arg(default)]
    redo: bool,
) -> Result<ToolOutput> {
    let path = path.filter(|path| !path.is_empty());
    // Steps count from 1, and some models fill every parameter in.
    let request = UndoRequest { step: step.filter(|&step| step > 0), path, except, is_redo: redo };
    report::change(store, cx, move |change| {
        let max_paths = change.settings().max_search_hits;
        let mut undone = change.undo(&request)?;
        if undone.records.len() > max_paths {
            let total = count(undone.records.len(), "path");
            undone
                .notes
                .push(format!("All {total} are taken back, and the first {max_paths} are listed."));
        }
        let paths = undone.records.iter().take(max_paths).map(Reverted::from).collect();
        Ok((
            Undone { step: undone.step, tool: undone.tool, paths, is_redo: undone.is_redo },
            undone.notes,
        ))
    })
    .await
}
