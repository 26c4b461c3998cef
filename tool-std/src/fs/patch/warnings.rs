//! Warnings about hunks that applied, but perhaps not where their author meant.
//!
//! The result of a patch shows no diff, so these notes are the model's only sign of it.
//!
//! A hunk gets one if it matched only at a tolerance past line endings, if it has no anchor and
//! also matches further down, if it skipped an earlier inexact match, or if it inserts lines with
//! no context or anchor in a diff that git did not write.

use std::fmt::Display;

use super::locate::Placed;
use super::model::{Place, side};
use super::view::{IndexedFile, Needle};
use crate::fs::text::{Op, Tolerance};

const MAX_NOTES_PER_FILE: usize = 5;

pub(super) fn placement_warnings(
    path: &impl Display,
    file: &IndexedFile<'_>,
    placed: &[Placed<'_>],
) -> Vec<String> {
    let mut notes = placed.iter().enumerate().filter_map(|(index, hunk)| {
        let from = placed[..index].last().map_or(0, |previous| previous.lines.end);
        let until = placed.get(index + 1).map_or(file.line_count(), |next| next.lines.start);
        let warning = warning(file, hunk, from, until)?;
        Some(format!("Hunk {} of `{path}` {warning}. Check that this was meant.", hunk.number))
    });
    let mut first: Vec<_> = notes.by_ref().take(MAX_NOTES_PER_FILE).collect();
    first.extend(notes.next().map(|_| format!("Check the later hunks of `{path}` too.")));
    first
}

/// `from` and `until` are where the neighbouring hunks end and start.
fn warning(
    file: &IndexedFile<'_>,
    placed: &Placed<'_>,
    from: usize,
    until: usize,
) -> Option<String> {
    let Placed { hunk, lines, tolerance, .. } = placed;
    let line = lines.start + 1;
    let (anchors, other) = match &hunk.place {
        _ if hunk.at_end_of_file => (&[][..], None),
        Place::Stated(_) => (&[][..], None),
        Place::After { anchors, stated } if *stated == Some(lines.start) => (&anchors[..], None),
        Place::After { anchors, .. } => (
            &anchors[..],
            earlier_fit(file, placed, anchors, from)
                .or_else(|| anchors.is_empty().then(|| later_fit(file, placed, until))?),
        ),
    };
    let is_anchored = !anchors.is_empty() || hunk.at_end_of_file || hunk.verbatim;
    if let Some(other) = other {
        Some(format!("was applied at line {line}, but fits at line {} too", other + 1))
    } else if *tolerance > Tolerance::LineEndings {
        Some(format!("matched at line {line} only with the tolerance `{}`", tolerance.name()))
    } else if lines.is_empty() && !is_anchored && file.line_count() > 0 {
        Some(format!("has no context, and was inserted at line {line}"))
    } else {
        None
    }
}

/// Finds an earlier match that was skipped only because its whitespace or punctuation, or an
/// anchor's, differs.
fn earlier_fit(
    file: &IndexedFile<'_>,
    placed: &Placed<'_>,
    anchors: &[&str],
    mut from: usize,
) -> Option<usize> {
    if anchors.is_empty() && (placed.hunk.empty_tail == 0 || placed.lines.is_empty()) {
        return None;
    }
    let taken = placed.lines.start;
    // The context may start with the anchor itself.
    let mut start = from;
    for anchor in anchors {
        if let Some(line) = file.line_starting_with(anchor.as_bytes(), from.min(taken)..taken) {
            (start, from) = (line, line + 1);
        }
    }
    let old = || side(placed.hunk.without_empty_tail(), Op::Add);
    let fit = match old().next() {
        Some(_) => Needle::new(old(), Tolerance::LOOSEST).find(file, start..placed.lines.end)?,
        None if start < from => from,
        None => return None,
    };
    (fit < taken).then_some(fit)
}

fn later_fit(file: &IndexedFile<'_>, placed: &Placed<'_>, until: usize) -> Option<usize> {
    let needle = Needle::new(side(placed.script, Op::Add), placed.tolerance);
    needle.find(file, placed.lines.start + 1..until).filter(|_| !placed.lines.is_empty())
}
