//! Hunks that were placed by the rules, but perhaps not where their author meant.
//!
//! The result of a patch shows no diff, so these notes are the model's only sign of it.

use std::fmt::Display;

use super::Place;
use super::locate::{Placed, side};
use super::view::{Needle, Views};
use crate::fs::text::{Op, Step};

const MAX_NOTES_PER_FILE: usize = 5;

pub(super) fn doubts(path: &impl Display, views: &Views<'_>, placed: &[Placed<'_>]) -> Vec<String> {
    let mut notes = placed.iter().enumerate().filter_map(|(index, hunk)| {
        let from = placed[..index].last().map_or(0, |previous| previous.lines.end);
        let until = placed.get(index + 1).map_or(views.line_count(), |next| next.lines.start);
        let doubt = doubt(views, hunk, from, until)?;
        Some(format!("Hunk {} of `{path}` {doubt}. Check that this was meant.", hunk.number))
    });
    let mut first: Vec<_> = notes.by_ref().take(MAX_NOTES_PER_FILE).collect();
    first.extend(notes.next().map(|_| format!("So check the later hunks of `{path}` too.")));
    first
}

/// `from` and `until` are where the neighbouring hunks end and start.
fn doubt(views: &Views<'_>, placed: &Placed<'_>, from: usize, until: usize) -> Option<String> {
    let Placed { hunk, lines, step, .. } = placed;
    let line = lines.start + 1;
    let (anchors, other) = match &hunk.place {
        _ if hunk.at_end_of_file => (&[][..], None),
        Place::Stated(_) => (&[][..], None),
        Place::After { anchors, stated } if *stated == Some(lines.start) => (&anchors[..], None),
        Place::After { anchors, .. } => (
            &anchors[..],
            earlier_fit(views, placed, anchors, from)
                .or_else(|| anchors.is_empty().then(|| later_fit(views, placed, until))?),
        ),
    };
    let is_sure = !anchors.is_empty() || hunk.at_end_of_file || hunk.verbatim;
    if let Some(other) = other {
        Some(format!("was applied at line {line}, but fits at line {} too", other + 1))
    } else if *step > Step::LineEndings {
        Some(format!("matched at line {line} only with the tolerance `{}`", step.name()))
    } else if lines.is_empty() && !is_sure && views.line_count() > 0 {
        Some(format!("has no context, and was inserted at line {line}"))
    } else {
        None
    }
}

/// A place that was passed over only for its whitespace or punctuation, or that of an anchor.
fn earlier_fit(
    views: &Views<'_>,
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
        if let Some(line) = views.line_led_by(anchor.as_bytes(), from.min(taken)..taken) {
            (start, from) = (line, line + 1);
        }
    }
    let old = || side(placed.hunk.without_empty_tail(), Op::Add);
    let fit = match old().next() {
        Some(_) => Needle::new(old(), Step::LOOSEST).find(views, start..placed.lines.end)?,
        None if start < from => from,
        None => return None,
    };
    (fit < taken).then_some(fit)
}

fn later_fit(views: &Views<'_>, placed: &Placed<'_>, until: usize) -> Option<usize> {
    let needle = Needle::new(side(placed.script, Op::Add), placed.step);
    needle.find(views, placed.lines.start + 1..until).filter(|_| !placed.lines.is_empty())
}
