use std::fmt;

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;
use schemars::JsonSchema;
use serde::Serialize;
use tool_core::{Context, ToolOutput, tool};

use super::count::count;
use super::report;
use crate::fs::disk::{Attributes, RootPath};
use crate::fs::error::{Result, advise_read, extend, refuse};
use crate::fs::store::{Store, Transaction};
use crate::fs::text::is_binary;
use crate::roots::LastLink;

#[derive(Serialize, JsonSchema)]
pub(super) struct Written {
    path: String,
    bytes: usize,
    created: bool,
    version: String,
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.created { "Created" } else { "Replaced" };
        write!(f, "{verb} {}: {}; version {}", self.path, count(self.bytes, "byte"), self.version)
    }
}

/// Creates a file, or replaces all of its content.
///
/// The content is written exactly as given, in UTF-8. An existing file must have been read first. To
/// change part of a file, use `edit_file`.
#[tool(idempotent, open_world = false)]
pub(super) async fn write_file(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// Relative to the root, or absolute inside it.
    #[arg(alias = "file_path", alias = "filePath")]
    path: String,
    /// The whole text of the file.
    #[arg(alias = "contents", alias = "file_text")]
    content: String,
    /// Create missing parent directories.
    #[arg(default = true)]
    create_parents: bool,
    /// Write only if the file is at this version, as a read or a change reported it.
    expected_version: Option<String>,
) -> Result<ToolOutput> {
    report::change(store, cx, move |mut change| {
        let path = change.resolve_file(&path, LastLink::Follow)?;
        let expected_version = expected_version.as_deref().filter(|version| !version.is_empty());
        let created = change.get(&path)?.is_none();
        let (attributes, lost) = if created {
            check_creation(&change, &path, create_parents, expected_version)?;
            (Attributes::default(), None)
        } else {
            let (old, bytes) = change.read(&path)?;
            change.check_read(&path, old.version, expected_version).map_err(advise_read).map_err(|error| {
                if is_binary(&bytes, UTF_8) {
                    extend(error, "It is binary, so a read may be refused; to replace it unseen, call remove_file first.")
                } else {
                    error
                }
            })?;
            (old.attributes, lost_formatting(&bytes, content.as_bytes()))
        };

        let version = change.write(&path, content.as_bytes(), &attributes)?.to_string();
        let mut notes = change.commit("write_file")?;
        notes.extend(lost.map(|form| {
            format!("The file had {form}, and the new content does not. edit_file keeps such things.")
        }));
        Ok((Written { path: path.to_string(), bytes: content.len(), created, version }, notes))
    })
    .await
}

fn check_creation(
    change: &Transaction<'_>,
    path: &RootPath,
    create_parents: bool,
    expected_version: Option<&str>,
) -> Result<()> {
    if expected_version.is_some() {
        refuse!(
            STALE_READ,
            "`{path}` does not exist, so it is not at the expected version. To create it, leave out `expected_version`."
        );
    }
    if !create_parents && !change.parent_exists(path)? {
        refuse!(
            PATH_ERROR,
            "The parent directory of `{path}` does not exist. Check the path, or leave `create_parents` out."
        );
    }
    Ok(())
}

/// Names a BOM, encoding or line ending that the new content drops. A read does not show these, so
/// they are easily lost.
fn lost_formatting(old: &[u8], new: &[u8]) -> Option<String> {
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
