//! Applies the hunks of one file to its text.

use std::fmt::Display;

use tool_core::Context;

use super::locate::{Locator, Placed};
use super::model::{Hunk, Place, side};
use super::view::IndexedFile;
use super::warnings::placement_warnings;
use crate::fs::error::{Result, check_cancelled, refuse};
use crate::fs::text::{Line, Mismatch, Op, Tolerance, content, ending, rewrite};

/// Applies the hunks of the file `path`, and adds to `notes` what the model should check.
pub(in crate::fs) fn apply(
    path: &impl Display,
    text: &[u8],
    hunks: &[Hunk<'_>],
    notes: &mut Vec<String>,
    cx: &Context,
) -> Result<Vec<u8>> {
    let file = IndexedFile::new(text, hunks);
    let mut placed: Vec<Placed<'_>> = Vec::new();
    let mut trust_line_numbers = true;
    for (hunk, number) in hunks.iter().zip(1..) {
        check_cancelled(cx)?;
        let locate = |script| {
            Locator { file: &file, hunk, number, script }.locate(placed.last(), trust_line_numbers)
        };
        let found = locate(&hunk.lines).or_else(|mismatch| match mismatch {
            Mismatch::Missing(_) | Mismatch::Misplaced { .. } if hunk.empty_tail > 0 => {
                locate(hunk.without_empty_tail())
            }
            _ => Err(mismatch),
        });
        let found = found.map_err(|mismatch| {
            mismatch.into_error(format_args!("`{path}`, hunk {number} of {}", hunks.len()), text)
        })?;
        let (Place::Stated(stated) | Place::After { stated, .. }) = hunk.place;
        trust_line_numbers &= stated.is_none_or(|line| line == found.lines.start);
        placed.push(found);
    }
    notes.extend(placement_warnings(path, &file, &placed));

    // Hunks may share context, and may come in any order.
    placed.iter_mut().for_each(Placed::drop_context);
    placed.retain(|hunk| !hunk.script.is_empty());
    placed.sort_by_key(|hunk| (hunk.lines.start, hunk.lines.end));
    if let Some([a, b]) = placed.array_windows().find(|[a, b]| a.lines.end > b.lines.start) {
        refuse!(
            INVALID_INPUT,
            "Hunks {} and {} of `{path}` change the same lines. Nothing was changed. Join them into one.",
            a.number,
            b.number
        );
    }
    Ok(write(&file, &placed))
}

fn write(file: &IndexedFile<'_>, placed: &[Placed<'_>]) -> Vec<u8> {
    let line_count = file.line_count();
    let ending_of =
        |line: usize| (line < line_count).then(|| ending(file.lines(line..line + 1)))?;
    let mut out = Vec::with_capacity(file.text.len());
    let mut copied = 0;
    let mut keeps_open_end = line_count > 0 && ending(file.text).is_none();
    for Placed { hunk, script, lines, tolerance, reindent, .. } in placed {
        out.extend_from_slice(file.lines(copied..lines.start));
        let nearby = (1..=2).find_map(|back| ending_of(lines.start.saturating_sub(back)));
        if out.last().is_some_and(|&last| last != b'\n') {
            out.extend_from_slice(nearby.unwrap_or(b"\n"));
        }
        // A unified diff that matches byte for byte has the file's real line endings.
        let is_unified = matches!(hunk.place, Place::Stated(_));
        let verbatim = is_unified
            && *tolerance == Tolerance::Exact
            && (hunk.verbatim || side(&hunk.lines, Op::Add).any(|line| ending(line).is_some()));
        let nearby = nearby.or_else(|| ending_of(lines.start)).filter(|_| !verbatim);
        rewrite(&mut out, file.lines(lines.clone()), script, reindent, nearby);
        // Only a missing-newline mark changes how the file ends.
        keeps_open_end &= !(is_unified && hunk.at_end_of_file);
        copied = lines.end;
    }
    out.extend_from_slice(file.lines(copied..line_count));
    if keeps_open_end {
        out.truncate(content(&out).len());
    }
    out
}

impl Placed<'_> {
    fn drop_context(&mut self) {
        while let [Line { op: Op::Keep, .. }, rest @ ..] = self.script {
            (self.script, self.lines.start) = (rest, self.lines.start + 1);
        }
        while let [rest @ .., Line { op: Op::Keep, .. }] = self.script {
            (self.script, self.lines.end) = (rest, self.lines.end - 1);
        }
    }
}
