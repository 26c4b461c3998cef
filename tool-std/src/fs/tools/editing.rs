//! What `edit_file` and `multi_edit_file` share.

use schemars::JsonSchema;
use serde::Serialize;
use tool_core::Context;

use super::note;
use crate::fs::error::{Result, refuse};
use crate::fs::store::{LastLink, Node, Store};
use crate::fs::text::{Applied, Document, Edit, apply_edits, unified_diff};

#[derive(Serialize, JsonSchema)]
pub(super) struct Edited {
    path: String,
    version: String,
    replacements: usize,
    /// `exact`, or the loosest tolerance that a match needed.
    matched: &'static str,
    diff: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub(super) fn edit(
    store: &Store,
    cx: &Context,
    path: &str,
    edits: &[Edit<'_>],
    expected_version: Option<&str>,
) -> Result<Edited> {
    let which = |index: usize| {
        if edits.len() > 1 {
            format!(", edit {} of {}", index + 1, edits.len())
        } else {
            String::new()
        }
    };
    for (index, edit) in edits.iter().enumerate() {
        if edit.old.is_empty() {
            refuse!(
                INVALID_INPUT,
                "`old_string` is empty{}. Give the text to replace; write_file makes a new file.",
                which(index)
            );
        }
        if edit.old == edit.new {
            refuse!(
                INVALID_INPUT,
                "`old_string` and `new_string` are the same{}. Give the changed text as `new_string`.",
                which(index)
            );
        }
    }

    let settings = store.settings();
    let mut change = store.begin(cx)?;
    let path = change.resolve(path, LastLink::Follow)?;
    let file = change.file(&path)?;
    let document = Document::decode(&path, file.bytes())?;
    change.check_read(&path, file.version(), expected_version)?;

    let Applied { text, replacements, loosest } =
        apply_edits(&path, &document, edits, settings.max_edit_bytes, cx)?;
    if text == document.text() {
        refuse!(
            INVALID_INPUT,
            "This would leave `{path}` as it is. Read the file: it may hold the new text already."
        );
    }
    let diff = unified_diff(&path.to_string(), document.text(), &text, settings.max_read_bytes);
    let edited = file.with_bytes(document.encode(text));
    let version = edited.version().to_string();
    change.put(&path, Some(Node::File(edited)))?;
    let note = note(&change.commit()?);
    Ok(Edited {
        path: path.to_string(),
        version,
        replacements,
        matched: loosest.name(),
        diff,
        note,
    })
}
