//! Makes a series of edits in a document, each in the result of the one before.

use std::fmt::Display;

use tool_core::Context;

use super::buffer::EditBuffer;
use super::document::Document;
use super::edit::Edit;
use super::fold::Tolerance;
use super::mismatch::Mismatch;
use crate::fs::error::{Result, check_cancelled, extend, too_large};

pub(in crate::fs) struct Applied {
    /// The whole new text, in the form of [`Document::text`].
    pub(in crate::fs) text: Vec<u8>,
    pub(in crate::fs) replacements: usize,
    pub(in crate::fs) loosest: Tolerance,
}

pub(in crate::fs) fn apply_edits(
    path: &impl Display,
    document: &Document<'_>,
    edits: &[Edit<'_>],
    max_bytes: usize,
    cx: &Context,
) -> Result<Applied> {
    let mut body = document.body(edits.iter().map(|edit| edit.old));
    let mut buffer = EditBuffer::new(&body.bytes, edits, document.is_unicode(), max_bytes);
    let (mut replacements, mut loosest) = (0, Tolerance::Exact);
    for (edit, number) in edits.iter().zip(1..) {
        check_cancelled(cx)?;
        document.check_encodable(path, edit.new)?;
        let (count, tolerance) = buffer.apply(edit).or_else(|mismatch| {
            document.check_encodable(path, edit.old)?;
            let place = match edits.len() {
                1 => format!("`{path}`"),
                total => format!("`{path}`, edit {number} of {total}"),
            };
            let is_ambiguous = matches!(mismatch, Mismatch::Ambiguous { .. });
            let error = mismatch.into_error(place, &buffer.text());
            Err(if is_ambiguous {
                extend(error, "To change them all, set `replace_all`.")
            } else {
                error
            })
        })?;
        if buffer.len() > max_bytes {
            return Err(too_large(path, max_bytes));
        }
        (replacements, loosest) = (replacements + count, loosest.max(tolerance));
    }
    body.bytes = buffer.into_text().into();
    Ok(Applied { text: body.into_text(), replacements, loosest })
}
