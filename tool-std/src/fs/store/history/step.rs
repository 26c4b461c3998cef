//! One step of the log. These types are part of the state directory's format.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::fs::disk::{File, Node, RootPath, file_version};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    /// `None` for what other programs changed while no command ran.
    pub(crate) agent: Option<u64>,
    pub(crate) tool: String,
    /// The commands that were running, any of which may have made the changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) commands: Vec<u64>,
    /// The agents of those commands, other than `agent`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_agents: Vec<u64>,
    /// When the first of them began, in nanoseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) started: Option<u64>,
    /// A command was killed long before the tree was scanned, so people may have worked since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_late: bool,
    /// Whether this took back a call of `tool`. The reverse of an undo is an ordinary step.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_undo: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reverts: Option<Reverts>,
    pub(crate) records: Vec<Record>,
    /// Paths that were removed or overwritten, and whose content the history never had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) uncovered: Vec<RootPath>,
    /// Paths whose new file came from where no scan looks, and so may be the only copy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) moved_in: Vec<RootPath>,
    /// Why the changes of this command are not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) unknown: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reverts {
    pub(crate) step: u64,
    /// Positions among that step's records.
    pub(crate) records: Vec<usize>,
    /// Whether its other records were left out on purpose, so that the next undo passes it.
    pub(crate) closes: bool,
}

/// The fate of one file, link or folder. `before` was at `from` if that is set, or else at `path`.
/// `after` is at `path`. A folder that moves takes its content along.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) path: RootPath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) from: Option<RootPath>,
    pub(crate) before: Option<Node>,
    pub(crate) after: Option<Node>,
}

/// What one path held, what it holds, and where that was moved from.
pub(crate) struct PathChange {
    pub(crate) before: Option<Node>,
    pub(crate) after: Option<Node>,
    pub(crate) from: Option<RootPath>,
}

impl Step {
    pub(crate) fn changed_something(&self) -> bool {
        !self.records.is_empty() || !self.uncovered.is_empty() || self.unknown.is_some()
    }

    pub(crate) fn is_by(&self, agent: u64) -> bool {
        self.agent == Some(agent) || self.other_agents.contains(&agent)
    }
}

impl Record {
    /// The records for these changes, sorted by path. A move is one record, so that no undo does
    /// only half of it, and what it replaced is another.
    pub(crate) fn all(changes: &BTreeMap<RootPath, PathChange>) -> Vec<Self> {
        let moved: HashSet<_> =
            changes.values().filter_map(|change| change.from.as_ref()).collect();
        let mut records = Vec::new();
        for (path, PathChange { before, after, from }) in changes {
            let record = |from, before, after| Self { path: path.clone(), from, before, after };
            let before = before.clone().filter(|_| !moved.contains(path));
            let staying = after.clone().filter(|_| from.is_none());
            records.extend((before != staying).then(|| record(None, before, staying)));
            if let Some(source) = from.as_ref().and_then(|from| changes.get(from)) {
                records.push(record(from.clone(), source.before.clone(), after.clone()));
            }
        }
        records
    }

    pub(crate) fn source(&self) -> &RootPath {
        self.from.as_ref().unwrap_or(&self.path)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &RootPath> {
        self.from.iter().chain([&self.path])
    }

    pub(crate) fn is_within(&self, folder: &RootPath) -> bool {
        self.paths().any(|path| path.is_within(folder))
    }

    pub(crate) fn only_made_a_folder(&self) -> bool {
        self.before.is_none() && self.after.as_ref().is_some_and(Node::is_folder)
    }

    /// Whether a folder stayed where it was, so that only its mode changed.
    pub(crate) fn keeps_folder(&self) -> bool {
        matches!(
            (&self.from, &self.before, &self.after),
            (None, Some(Node::Folder(_)), Some(Node::Folder(_)))
        )
    }

    /// The file whose content an undo needs.
    pub(crate) fn replaced_file(&self) -> Option<&File> {
        let file = self.before.as_ref()?.as_file()?;
        (Some(file.version) != file_version(self.after.as_ref())).then_some(file)
    }
}
