use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;
use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, tool};

use super::note;
use crate::fs::error::{Result, extend, refuse};
use crate::fs::store::{File, LastLink, Node, Store};
use crate::fs::text::is_binary;

#[derive(Serialize, JsonSchema)]
pub(super) struct Written {
    path: String,
    bytes: usize,
    created: bool,
    version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// Creates a file, or replaces all of its content.
///
/// The content is written exactly as given, in UTF-8. An existing file must have been read first. To
/// change part of a file, use `edit_file`.
#[tool(idempotent, open_world = false)]
pub(super) fn write_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    path: &str,
    content: String,
    /// Create missing parent directories.
    #[arg(default)]
    create_parents: bool,
    /// Write only if the file is at this version, as a read or a change reported it.
    expected_version: Option<&str>,
) -> Result<Written> {
    let mut change = store.begin(cx)?;
    let path = change.resolve_file(path, LastLink::Follow)?;
    let created = change.get(&path)?.is_none();
    let (file, lost) = if created {
        if expected_version.is_some() {
            refuse!(
                STALE_READ,
                "`{path}` does not exist, so it is not at the expected version. To create it, leave out `expected_version`."
            );
        }
        if !create_parents && !change.parent_exists(&path)? {
            refuse!(
                PATH_ERROR,
                "The parent directory of `{path}` does not exist. Check the path, or set `create_parents`."
            );
        }
        (File::new(content.into_bytes()), None)
    } else {
        let old = change.file(&path)?;
        change.check_read(&path, old.version(), expected_version).map_err(|error| {
            if is_binary(old.bytes(), UTF_8) {
                extend(error, "It is binary, so a read may be refused; to replace it unseen, call remove_file first.")
            } else {
                error
            }
        })?;
        let lost = lost_form(old.bytes(), content.as_bytes());
        (old.with_bytes(content.into_bytes()), lost)
    };

    let (bytes, version) = (file.bytes().len(), file.version().to_string());
    change.put(&path, Some(Node::File(file)))?;
    let mut notes = change.commit()?;
    notes.extend(lost.map(|form| {
        format!("The file had {form}, and the new content does not. edit_file keeps such things.")
    }));
    Ok(Written { path: path.to_string(), bytes, created, version, note: note(&notes) })
}

/// What the old content had that a read does not show in its lines, and so is easily dropped.
fn lost_form(old: &[u8], new: &[u8]) -> Option<String> {
    let has_crlf = |text| memmem::find(text, b"\r\n").is_some();
    match Encoding::for_bom(old) {
        bom @ Some((encoding, _)) if bom != Encoding::for_bom(new) => {
            Some(format!("a {} BOM", encoding.name()))
        }
        _ if str::from_utf8(old).is_err() => Some("an encoding other than UTF-8".to_owned()),
        _ => (has_crlf(old) && !has_crlf(new) && new.contains(&b'\n'))
            .then(|| "CRLF line endings".to_owned()),
    }
}
