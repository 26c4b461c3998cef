//! What `edit_file` and `multi_edit_file` share.

use std::fmt::{self, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::{Context, ToolError, ToolOutput};

use super::count::count;
use super::report;
use crate::fs::disk::Version;
use crate::fs::error::{Result, extend, refuse};
use crate::fs::store::{Store, Transaction};
use crate::fs::text::{Applied, Document, Edit, Tolerance, apply_edits, unified_diff};
use crate::roots::LastLink;

/// The most text that a refusal shows of a file.
const MAX_EXCERPT_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Replacement {
    /// The text to replace.
    #[schemars(extend("x-aliases" = ["oldString", "old_str", "oldText", "old_text"]))]
    pub(super) old_string: String,
    /// The text to put in its place.
    #[schemars(extend("x-aliases" = ["newString", "new_str", "newText", "new_text"]))]
    pub(super) new_string: String,
    /// Replace every occurrence.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["replaceAll"]))]
    pub(super) replace_all: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Edited {
    path: String,
    version: String,
    replacements: usize,
    /// `exact`, or the loosest tolerance that a match needed.
    matched: &'static str,
    diff: String,
}

impl fmt::Display for Edited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, version, matched, .. } = self;
        write!(f, "Edited {path}: {}", count(self.replacements, "replacement"))?;
        if *matched != Tolerance::Exact.name() {
            write!(f, ", matched with the tolerance `{matched}`")?;
        }
        write!(f, "; version {version}\n{}", self.diff.strip_suffix('\n').unwrap_or(&self.diff))
    }
}

pub(super) async fn edit(
    store: &Store,
    cx: &Context,
    tool: &'static str,
    path: String,
    edits: Vec<Replacement>,
    expected_version: Option<String>,
) -> Result<ToolOutput> {
    check_each_changes_something(&edits)?;
    report::change(store, cx, move |mut change| {
        let edits: Vec<_> = (edits.iter())
            .map(|edit| Edit {
                old: edit.old_string.as_bytes(),
                new: edit.new_string.as_bytes(),
                replace_all: edit.replace_all,
            })
            .collect();
        let expected_version = expected_version.as_deref().filter(|version| !version.is_empty());
        let edited = plan(&mut change, &path, &edits, expected_version)?;
        Ok((edited, change.commit(tool)?))
    })
    .await
}

fn check_each_changes_something(edits: &[Replacement]) -> Result<()> {
    for (edit, number) in edits.iter().zip(1..) {
        let which = || match edits.len() {
            1 => String::new(),
            total => format!(", edit {number} of {total}"),
        };
        if edit.old_string.is_empty() {
            refuse!(
                INVALID_INPUT,
                "`old_string` is empty{}. Give the text to replace; write_file makes a new file.",
                which()
            );
        }
        if edit.old_string == edit.new_string {
            refuse!(
                INVALID_INPUT,
                "`old_string` and `new_string` are the same{}. Give the changed text as `new_string`.",
                which()
            );
        }
    }
    Ok(())
}

fn plan(
    change: &mut Transaction<'_>,
    path: &str,
    edits: &[Edit<'_>],
    expected_version: Option<&str>,
) -> Result<Edited> {
    let settings = change.settings();
    let path = change.resolve(path, LastLink::Follow)?;
    let (file, bytes) = change.read(&path)?;
    let document = Document::decode(&path, &bytes)?;
    let diff =
        |text: &[u8], max_bytes| unified_diff(&path.to_string(), document.text(), text, max_bytes);

    let applied = apply_edits(&path, &document, edits, settings.max_edit_bytes, change.context());
    if let Err(unread) = change.check_read(&path, file.version, expected_version) {
        let max_bytes = MAX_EXCERPT_BYTES.min(settings.result_limit.bytes);
        return Err(with_current_lines(
            unread,
            file.version,
            applied.map(|applied| diff(&applied.text, max_bytes)),
        ));
    }
    let Applied { text, replacements, loosest } = applied?;
    if text == document.text() {
        refuse!(
            INVALID_INPUT,
            "This would leave `{path}` as it is. Read the file: it may hold the new text already."
        );
    }
    let diff = diff(&text, settings.result_limit.bytes);
    let version = change.write(&path, &document.encode(text), &file.attributes)?.to_string();
    Ok(Edited { path: path.to_string(), version, replacements, matched: loosest.name(), diff })
}

/// Adds to a `not_read` or `stale_read` what a read would have shown, which saves that call.
/// `diff` is what the edit would have made, or why it would have failed.
fn with_current_lines(unread: ToolError, version: Version, diff: Result<String>) -> ToolError {
    let retry = format!("call again with `expected_version` \"{version}\"");
    let advice = match diff {
        Ok(diff) => format!(
            "Nothing was changed. If the edit still fits these current lines, {retry}; otherwise call read_file.\n{}",
            old_lines(&diff).trim_end_matches('\n')
        ),
        Err(miss) => format!(
            "The edit does not match the current file; correct the edit and {retry}. {}",
            miss.message()
        ),
    };
    extend(unread, &advice)
}

/// The old side of a unified diff, numbered as a read numbers it.
fn old_lines(diff: &str) -> String {
    let (mut shown, mut number) = (String::new(), None::<usize>);
    for line in diff.lines() {
        if let Some(range) = line.strip_prefix("@@ -") {
            shown.extend(number.map(|_| "…\n"));
            number = range.split([',', ' ']).next().and_then(|start| start.parse().ok());
        } else if let Some((text, number)) = line.strip_prefix([' ', '-']).zip(number.as_mut()) {
            let _infallible = writeln!(shown, "{number}\t{text}");
            *number += 1;
        }
    }
    shown
}
