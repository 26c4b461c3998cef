use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::move_file::Moved;
use super::report;
use crate::fs::disk::{Attributes, Node, RootPath};
use crate::fs::error::{Result, already_exists, is_folder, refuse};
use crate::fs::patch::{self, Action, Hunk, Mode, Section};
use crate::fs::store::{Store, Transaction};
use crate::fs::text::{Document, Op};
use crate::roots::LastLink;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Patched {
    added: Vec<String>,
    changed: Vec<String>,
    moved: Vec<Moved>,
    deleted: Vec<String>,
}

impl fmt::Display for Patched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = (self.added.iter().map(|path| format!("Added {path}")))
            .chain(self.changed.iter().map(|path| format!("Changed {path}")))
            .chain(self.moved.iter().map(Moved::to_string))
            .chain(self.deleted.iter().map(|path| format!("Deleted {path}")))
            .collect();
        f.write_str(&if lines.is_empty() { "No file changed".to_owned() } else { lines.join("\n") })
    }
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
pub(super) async fn apply_patch(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// The text of the patch.
    #[arg(alias = "patchText", alias = "patch_text", alias = "diff")]
    patch: String,
    /// The directory that the patch's paths start from; the root by default.
    #[arg(alias = "workdir")]
    cwd: Option<String>,
) -> Result<ToolOutput> {
    report::change(store, cx, move |mut change| {
        let patch = patch::normalize(&patch);
        let sections = patch::parse(&patch)?;
        if let Some(cwd) = cwd.filter(|cwd| !cwd.is_empty()) {
            change.start_in(&cwd)?;
        }
        if sections.iter().all(|section| section.by_git) {
            change.prune_folders();
        }
        let mut plan =
            Plan { change, sections: &sections, result: Patched::default(), notes: Vec::new() };
        for section in &sections {
            plan.add(section)?;
        }
        plan.notes.extend(plan.change.commit("apply_patch")?);
        Ok((plan.result, plan.notes))
    })
    .await
}

struct Plan<'a> {
    change: Transaction<'a>,
    sections: &'a [Section<'a>],
    result: Patched,
    notes: Vec<String>,
}

/// What a section starts from. For git, the content of a link is its target.
#[derive(Default)]
struct Old {
    bytes: Vec<u8>,
    attributes: Attributes,
}

impl Plan<'_> {
    fn add(&mut self, section: &Section<'_>) -> Result<()> {
        let through_link =
            matches!(section.action, Action::Update) && section.mode != Some(Mode::Link);
        let last = if through_link { LastLink::Follow } else { LastLink::Keep };
        let path = self.change.resolve_file(&section.path, last)?;
        match &section.action {
            Action::Add => self.create(&path, section),
            // `diff -N` writes a new file as a change to an empty one.
            Action::Update
                if section.hunks.first().is_some_and(Hunk::starts_from_nothing)
                    && self.change.get(&path)?.is_none() =>
            {
                self.create(&path, section)
            }
            Action::Update => self.update(&path, section),
            Action::Delete { checked } => self.delete(&path, *checked, section),
            Action::MoveTo(target) => self.rename(&path, target, section),
            Action::CopyTo(target) => self.copy(&path, target, section),
        }
    }

    fn create(&mut self, path: &RootPath, section: &Section<'_>) -> Result<()> {
        self.check_free(path, &section.path)?;
        self.result.added.push(path.to_string());
        self.write(path, path, Old::default(), section)
    }

    fn update(&mut self, path: &RootPath, section: &Section<'_>) -> Result<()> {
        let before = self.change.existing(path)?;
        self.patch_in_place(path, path, section)?;
        if self.change.existing(path)? == before {
            self.notes.push(format!(
                "The patch leaves `{path}` as it is. Lines to change start with `-` or `+`."
            ));
        } else if self.result.changed.last() != Some(&path.to_string()) {
            self.result.changed.push(path.to_string());
        }
        Ok(())
    }

    fn delete(&mut self, path: &RootPath, checked: bool, section: &Section<'_>) -> Result<()> {
        check_kind(path, &self.change.existing(path)?, section)?;
        if checked || !section.hunks.is_empty() {
            let old = self.old(path)?;
            if !self.patched_bytes(path, old.bytes, section)?.is_empty() && checked {
                refuse!(
                    NO_MATCH,
                    "`{path}` holds more than the patch deletes. Nothing was changed. Read it, or use remove_file."
                );
            }
        }
        self.result.deleted.push(path.to_string());
        self.change.remove(path)
    }

    fn rename(&mut self, path: &RootPath, asked: &str, section: &Section<'_>) -> Result<()> {
        check_kind(path, &self.change.existing(path)?, section)?;
        let target = self.change.resolve_new_name(path, asked)?;
        if target == *path {
            self.result.changed.push(target.to_string());
        } else {
            if !target.as_path().starts_with(path.as_path()) {
                self.check_free(&target, asked)?;
            }
            self.change.rename(path, &target)?;
            self.result.moved.push(Moved::new(path, &target));
        }
        self.patch_in_place(path, &target, section)
    }

    fn copy(&mut self, path: &RootPath, asked: &str, section: &Section<'_>) -> Result<()> {
        let original = self.change.original(path)?;
        check_kind(path, &original, section)?;
        let target = self.change.resolve_file(asked, LastLink::Keep)?;
        self.check_free(&target, asked)?;
        self.result.added.push(target.to_string());
        let old = match original {
            Node::Link(leads_to) if section.hunks.is_empty() => {
                return self.change.copy_link(&target, leads_to);
            }
            Node::Link(leads_to) => Old::of_link(&leads_to),
            _ => self
                .change
                .read_original(path)
                .map(|(file, bytes)| Old { bytes, attributes: file.attributes })?,
        };
        self.write(path, &target, old, section)
    }

    /// Refuses a name that is taken. A folder may be replaced if a git diff removes files from it,
    /// which is how git writes a folder that becomes a file. The commit fails if anything is left
    /// in it.
    fn check_free(&mut self, path: &RootPath, as_written: &str) -> Result<()> {
        let empties_it = |section: &Section<'_>| {
            section.by_git
                && matches!(section.action, Action::Delete { .. } | Action::MoveTo(_))
                && Path::new(&section.path).starts_with(as_written)
        };
        match self.change.get(path)? {
            None => Ok(()),
            Some(Node::Folder(_)) if self.sections.iter().any(empties_it) => Ok(()),
            Some(_) => Err(already_exists(path)),
        }
    }

    /// Applies `section` to what is at `path`. Messages call it `name`, as the patch does.
    fn patch_in_place(
        &mut self,
        name: &RootPath,
        path: &RootPath,
        section: &Section<'_>,
    ) -> Result<()> {
        let node = self.change.existing(path)?;
        check_kind(name, &node, section)?;
        // A file that is only moved is not read, so its size does not matter.
        if section.hunks.is_empty() && (section.mode.is_none() || matches!(node, Node::Link(_))) {
            return Ok(());
        }
        let old = self.old(path)?;
        self.write(name, path, old, section)
    }

    fn old(&mut self, path: &RootPath) -> Result<Old> {
        if let Node::Link(leads_to) = self.change.existing(path)? {
            return Ok(Old::of_link(&leads_to));
        }
        let (file, bytes) = self.change.read(path)?;
        Ok(Old { bytes, attributes: file.attributes })
    }

    /// Puts at `target` what `section` makes of `old`.
    fn write(
        &mut self,
        name: &RootPath,
        target: &RootPath,
        old: Old,
        section: &Section<'_>,
    ) -> Result<()> {
        let (bytes, mut attributes) =
            (self.patched_bytes(name, old.bytes, section)?, old.attributes);
        match section.mode {
            Some(Mode::Link) => return self.change.link(target, &String::from_utf8_lossy(&bytes)),
            Some(mode) => attributes.set_executable(mode == Mode::Executable),
            None => {}
        }
        self.change.write(target, &bytes, &attributes).map(drop)
    }

    fn patched_bytes(
        &mut self,
        path: &RootPath,
        old: Vec<u8>,
        section: &Section<'_>,
    ) -> Result<Vec<u8>> {
        if section.hunks.is_empty() {
            return Ok(old);
        }
        let lines = section.hunks.iter().flat_map(|hunk| &hunk.lines);
        let document = Document::decode(path, &old)?;
        for added in lines.clone().filter(|line| line.op == Op::Add) {
            document.check_encodable(path, added.text)?;
        }
        let mut quoted = lines.filter(|line| line.op != Op::Add).map(|line| line.text);
        let mut body = document.body(quoted.clone());
        body.bytes =
            patch::apply(path, &body.bytes, &section.hunks, &mut self.notes, self.change.context())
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

impl Old {
    fn of_link(leads_to: &Path) -> Self {
        Self { bytes: leads_to.as_os_str().as_encoded_bytes().to_vec(), ..Self::default() }
    }
}

/// Refuses a node that is not the kind of thing that `section` is about.
fn check_kind(path: &RootPath, node: &Node, section: &Section<'_>) -> Result<()> {
    let about_link = section.mode == Some(Mode::Link);
    match node {
        Node::File(_) if about_link => refuse!(
            NO_MATCH,
            "The patch treats `{path}` as a symbolic link, but it is a file. Create the diff again."
        ),
        Node::Link(_) if !about_link && !section.hunks.is_empty() => refuse!(
            PATH_ERROR,
            "`{path}` is a symbolic link. Change its target in one section, and move or delete it in another."
        ),
        Node::Folder(_) => Err(is_folder(path)),
        Node::File(_) | Node::Link(_) => Ok(()),
    }
}
