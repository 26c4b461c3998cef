use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, tool};

use super::move_file::Moved;
use super::note;
use crate::fs::error::{Result, already_exists, is_folder, refuse};
use crate::fs::patch::{self, Action, Hunk, Mode, Section};
use crate::fs::store::{File, LastLink, Node, RootPath, Store, Transaction};
use crate::fs::text::{Document, Op};

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Patched {
    added: Vec<String>,
    changed: Vec<String>,
    moved: Vec<Moved>,
    deleted: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// Adds, changes, moves and deletes files in one step. If any part fails, nothing changes.
///
/// Takes a unified diff, as `git diff` prints it, or this form:
///
/// *** Begin Patch
/// *** Add File: PATH
/// +line
/// *** Update File: PATH
/// *** Move to: PATH (optional)
/// @@ a line above the change (optional)
///  context
/// -old
/// +new
/// *** Delete File: PATH
/// *** End Patch
///
/// Give about three lines of context around each change. No earlier read is needed.
#[tool(open_world = false)]
pub(super) fn apply_patch(
    #[state] store: &Store,
    #[context] cx: &Context,
    patch: &str,
) -> Result<Patched> {
    let patch = patch::tidy(patch);
    let sections = patch::parse(&patch)?;
    let mut plan = Plan {
        change: store.begin(cx)?,
        sections: &sections,
        result: Patched::default(),
        notes: Vec::new(),
        cx,
    };
    if sections.iter().all(|section| section.by_git) {
        plan.change.prune_folders();
    }
    for section in &sections {
        plan.add(section)?;
    }
    plan.notes.extend(plan.change.commit()?);
    Ok(Patched { note: note(&plan.notes), ..plan.result })
}

struct Plan<'a> {
    change: Transaction<'a>,
    sections: &'a [Section<'a>],
    result: Patched,
    notes: Vec<String>,
    cx: &'a Context,
}

impl Plan<'_> {
    fn add(&mut self, section: &Section<'_>) -> Result<()> {
        let through_link =
            matches!(section.action, Action::Update) && section.mode != Some(Mode::Link);
        let last = if through_link { LastLink::Follow } else { LastLink::Keep };
        let path = self.change.resolve_file(&section.path, last)?;
        match &section.action {
            Action::Add => self.create(&path, &path, None, section),
            // `diff -N` writes a new file as a change to an empty one.
            Action::Update
                if section.hunks.first().is_some_and(Hunk::starts_from_nothing)
                    && self.change.get(&path)?.is_none() =>
            {
                self.create(&path, &path, None, section)
            }
            Action::Update => {
                let old = self.change.existing(&path)?;
                let new = self.patched(&path, Some(old.clone()), section)?;
                if Node::same(Some(&old), Some(&new)) {
                    self.notes.push(format!(
                        "The patch leaves `{path}` as it is. Lines to change start with `-` or `+`."
                    ));
                } else if self.result.changed.last() != Some(&path.to_string()) {
                    self.result.changed.push(path.to_string());
                }
                self.change.put(&path, Some(new))
            }
            Action::Delete { checked } => {
                let old = self.change.existing(&path)?;
                let left = self.patched_bytes(&path, bytes_of(&path, &old, section)?, section)?;
                if *checked && !left.is_empty() {
                    refuse!(
                        NO_MATCH,
                        "`{path}` holds more than the patch deletes. Nothing was changed. Read it, or use remove_file."
                    );
                }
                self.result.deleted.push(path.to_string());
                self.change.put(&path, None)
            }
            Action::MoveTo(target) => {
                let old = self.change.existing(&path)?;
                self.change.put(&path, None)?;
                let target = self.change.resolve_file(target, LastLink::Keep)?;
                self.change.mark_moved(&path, &target);
                self.create(&path, &target, Some(old), section)
            }
            Action::CopyTo(target) => {
                let old = self.change.original(&path)?;
                let target = self.change.resolve_file(target, LastLink::Keep)?;
                self.create(&path, &target, Some(old), section)
            }
        }
    }

    /// Puts at `target`, which must be free, what `section` makes of `old`.
    fn create(
        &mut self,
        source: &RootPath,
        target: &RootPath,
        old: Option<Node>,
        section: &Section<'_>,
    ) -> Result<()> {
        match self.change.get(target)? {
            None => {}
            Some(Node::Folder(_)) if self.empties(target) => self.change.expect_pruned(target),
            Some(_) => return Err(already_exists(target)),
        }
        let new = self.patched(source, old, section)?;
        match section.action {
            Action::MoveTo(_) if source == target => self.result.changed.push(target.to_string()),
            Action::MoveTo(_) => self.result.moved.push(Moved::new(source, target)),
            _ => self.result.added.push(target.to_string()),
        }
        self.change.put(target, Some(new))
    }

    /// Whether a diff by git takes files out of `folder`, as it does where a file gets that name.
    fn empties(&self, folder: &RootPath) -> bool {
        let takes_away = |it: &&Section<'_>| {
            it.by_git && matches!(it.action, Action::Delete { .. } | Action::MoveTo(_))
        };
        self.sections
            .iter()
            .filter(takes_away)
            .any(|it| Path::new(&it.path).starts_with(folder.as_path()))
    }

    fn patched(
        &mut self,
        path: &RootPath,
        old: Option<Node>,
        section: &Section<'_>,
    ) -> Result<Node> {
        let bytes = old.as_ref().map(|old| bytes_of(path, old, section)).transpose()?;
        let bytes = self.patched_bytes(path, bytes.unwrap_or_default(), section)?;
        let mut file = match old {
            Some(link @ Node::Link(_)) if section.hunks.is_empty() => return Ok(link),
            _ if section.mode == Some(Mode::Link) => {
                return self.change.link(path, &String::from_utf8_lossy(&bytes));
            }
            Some(Node::File(old)) => old.with_bytes(bytes),
            _ => File::new(bytes),
        };
        if let Some(mode) = section.mode {
            file.set_executable(mode == Mode::Executable);
        }
        Ok(Node::File(file))
    }

    fn patched_bytes(
        &mut self,
        path: &RootPath,
        old: &[u8],
        section: &Section<'_>,
    ) -> Result<Vec<u8>> {
        if section.hunks.is_empty() {
            return Ok(old.to_vec());
        }
        let lines = section.hunks.iter().flat_map(|hunk| &hunk.lines);
        let document = Document::decode(path, old)?;
        for added in lines.clone().filter(|line| line.op == Op::Add) {
            document.check_encodable(path, added.text)?;
        }
        let mut quoted = lines.filter(|line| line.op != Op::Add).map(|line| line.text);
        let mut body = document.body(quoted.clone());
        body.bytes = patch::apply(path, &body.bytes, &section.hunks, &mut self.notes, self.cx)
            .or_else(|error| {
                quoted.try_for_each(|line| document.check_encodable(path, line))?;
                Err(error)
            })?
            .into();
        if body.bytes.is_empty() && matches!(section.action, Action::Delete { .. }) {
            return Ok(Vec::new());
        }
        Ok(document.encode(body.into_text()))
    }
}

/// The content that hunks apply to. For git, that of a link is its target.
fn bytes_of<'a>(path: &RootPath, node: &'a Node, section: &Section<'_>) -> Result<&'a [u8]> {
    let about_link = section.mode == Some(Mode::Link);
    match node {
        Node::File(_) if about_link => refuse!(
            NO_MATCH,
            "The patch takes `{path}` for a symbolic link, but it is a file. Make the diff anew."
        ),
        Node::File(file) => Ok(file.bytes()),
        Node::Link(target) if about_link || section.hunks.is_empty() => {
            Ok(target.as_os_str().as_encoded_bytes())
        }
        Node::Link(_) => refuse!(
            PATH_ERROR,
            "`{path}` is a symbolic link. Change its target in one section, and move or delete it in another."
        ),
        Node::Folder(_) => Err(is_folder(path)),
        Node::Opaque(error) => Err(error.clone()),
    }
}
