//! The tolerances of matching. Each one folds (normalizes) away one more kind of difference.
//!
//! Both sides are folded and then compared exactly, so a tolerant search is as linear as an exact
//! one. Folding keeps every newline, so line numbers hold on both sides of it.

use std::iter::Peekable;
use std::ops::Range;

use memchr::memchr3_iter;

use super::lines::{content, indentation, lines, trailing_space};
use super::look_alike::look_alike;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::fs) enum Tolerance {
    Exact,
    LineEndings,
    TrailingWhitespace,
    Indentation,
    LookAlikes,
    LookAlikesAndIndentation,
}

impl Tolerance {
    pub(in crate::fs) const ALL: [Self; 6] = [
        Self::Exact,
        Self::LineEndings,
        Self::TrailingWhitespace,
        Self::Indentation,
        Self::LookAlikes,
        Self::LookAlikesAndIndentation,
    ];

    pub(in crate::fs) const LOOSEST: Self = Self::LookAlikesAndIndentation;

    pub(in crate::fs) fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::LineEndings => "line_endings",
            Self::TrailingWhitespace => "trailing_whitespace",
            Self::Indentation => "indentation",
            Self::LookAlikes | Self::LookAlikesAndIndentation => "look_alikes",
        }
    }

    pub(in crate::fs) fn folds_indentation(self) -> bool {
        matches!(self, Self::Indentation | Self::LookAlikesAndIndentation)
    }
}

/// Bytes that count as one other byte, or as nothing.
pub(super) struct Fold {
    range: Range<usize>,
    into: Option<u8>,
}

fn folds(text: &[u8], tolerance: Tolerance) -> impl Iterator<Item = Fold> {
    let mut next_line = 0;
    lines(if tolerance == Tolerance::Exact { &[] } else { text }).flat_map(move |line| {
        let start = next_line;
        next_line += line.len();
        let content = content(line);
        let end = content.len()
            - if tolerance >= Tolerance::TrailingWhitespace {
                trailing_space(content).len()
            } else {
                0
            };
        let indent =
            if tolerance.folds_indentation() { indentation(&content[..end]).len() } else { 0 };
        let fold = move |range: Range<usize>, into| {
            (!range.is_empty())
                .then(|| Fold { range: start + range.start..start + range.end, into })
        };

        let scanned = if tolerance >= Tolerance::LookAlikes { content } else { &[] };
        let look_alikes = memchr3_iter(0xC2, 0xE2, 0xE3, scanned).filter_map(move |at| {
            look_alike(&content[at..]).and_then(|(bytes, plain)| fold(at..at + bytes, Some(plain)))
        });
        let crlf =
            fold(content.len()..line.len(), Some(b'\n')).filter(|fold| fold.range.len() == 2);
        fold(0..indent, None)
            .into_iter()
            .chain(look_alikes)
            .chain(fold(end..content.len(), None))
            .chain(crlf)
    })
}

fn fold_into(folded: &mut Vec<u8>, text: &[u8], tolerance: Tolerance) {
    let mut copied = 0;
    folds(text, tolerance).for_each(|fold| {
        folded.extend_from_slice(&text[copied..fold.range.start]);
        folded.extend(fold.into);
        copied = fold.range.end;
    });
    folded.extend_from_slice(&text[copied..]);
}

pub(in crate::fs) fn fold(text: &[u8], tolerance: Tolerance) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    fold_into(&mut folded, text, tolerance);
    folded
}

/// Folds `text` so that every line, including the first and the last, is between two newlines.
pub(in crate::fs) fn fold_lines(text: &[u8], tolerance: Tolerance) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len() + 2);
    folded.push(b'\n');
    fold_into(&mut folded, text, tolerance);
    if text.last().is_some_and(|&last| last != b'\n') {
        folded.push(b'\n');
    }
    folded
}

/// Maps offsets in a folded text back to the original. They must be given in rising order.
pub(super) struct Unfold<I: Iterator> {
    folds: Peekable<I>,
    removed: usize,
}

pub(super) fn unfold(text: &[u8], tolerance: Tolerance) -> Unfold<impl Iterator<Item = Fold>> {
    Unfold { folds: folds(text, tolerance).peekable(), removed: 0 }
}

impl<I: Iterator<Item = Fold>> Unfold<I> {
    /// If whitespace was removed exactly at `offset`, `past_space` selects the position after it.
    pub(super) fn offset(&mut self, offset: usize, past_space: bool) -> usize {
        loop {
            let original = offset + self.removed;
            let passed = |fold: &Fold| {
                fold.range.start < original
                    || (past_space && fold.range.start == original && fold.into.is_none())
            };
            match self.folds.next_if(passed) {
                Some(fold) => self.removed += fold.range.len() - usize::from(fold.into.is_some()),
                None => return original,
            }
        }
    }
}
