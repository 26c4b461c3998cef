//! Search and replace: exact first, and then one tolerance after another.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use memchr::memmem::Finder;

use super::diff::differences;
use super::fold::{Tolerance, fold, fold_lines, unfold};
use super::indent::Reindent;
use super::lines::{
    content, count_chars, count_newlines, ending, is_blank, line_end, line_start, lines,
    trailing_space,
};
use super::mismatch::Mismatch;
use super::rewrite::{Line, Op, rewrite};

pub(in crate::fs) struct Edit<'a> {
    /// Not empty.
    pub(in crate::fs) old: &'a [u8],
    pub(in crate::fs) new: &'a [u8],
    pub(in crate::fs) replace_all: bool,
}

pub(in crate::fs) struct Edited {
    pub(in crate::fs) text: Vec<u8>,
    pub(in crate::fs) replacements: usize,
    pub(in crate::fs) tolerance: Tolerance,
    /// The first line with a match whose first byte could end a character in Shift JIS, GBK or Big5.
    pub(in crate::fs) line_after_high_byte: Option<usize>,
}

impl Edit<'_> {
    /// Stops early, with a text that is too long, once the result passes `max_bytes`.
    pub(in crate::fs) fn apply(&self, text: &[u8], max_bytes: usize) -> Result<Edited, Mismatch> {
        // Whitespace alone would match everywhere once whitespace is folded away.
        let loosest = if is_blank(self.old) { Tolerance::LineEndings } else { Tolerance::LOOSEST };
        let mut misindented = None;
        for tolerance in Tolerance::ALL.into_iter().filter(|&tolerance| tolerance <= loosest) {
            let haystack = if tolerance == Tolerance::Exact {
                Cow::Borrowed(text)
            } else {
                fold_lines(text, tolerance).into()
            };
            for needle in self.needles(tolerance) {
                let search = Search::new(
                    &haystack,
                    &needle,
                    tolerance,
                    is_blank(self.old) && ending(text).is_none(),
                );
                let Some(first) = search.places().next() else { continue };
                if !self.replace_all {
                    search.check_unique(&first, text)?;
                }
                match self.replace(text, &search, max_bytes) {
                    Ok(edited) => return Ok(edited),
                    Err(offset) => {
                        misindented = misindented.or(Some(count_newlines(&text[..offset]) + 1));
                    }
                }
            }
        }
        let wanted = self.old.to_vec();
        Err(match misindented {
            Some(line) => Mismatch::Indentation { wanted, line },
            None => Mismatch::Missing(wanted),
        })
    }

    fn needles(&self, tolerance: Tolerance) -> Vec<Needle> {
        let at_line_start = tolerance.folds_indentation();
        let folded =
            [if at_line_start { &b"\n"[..] } else { b"" }, &fold(self.old, tolerance)].concat();
        let space =
            if tolerance >= Tolerance::TrailingWhitespace { trailing_space(self.old) } else { b"" };
        // Space at the very end is either inside a line, where it must match, or at a line's end.
        let mut needles =
            vec![Needle { bytes: [&folded, space].concat(), at_line_start, at_line_end: false }];
        if !space.is_empty() {
            needles.push(Needle {
                bytes: [&folded, &b"\n"[..]].concat(),
                at_line_start,
                at_line_end: true,
            });
        }
        needles
    }

    /// Fails with the offset of a match whose indentation differs in no uniform way.
    fn replace(&self, text: &[u8], search: &Search<'_>, max_bytes: usize) -> Result<Edited, usize> {
        let tolerance = search.tolerance;
        let [old, new] = [self.old, self.new].map(|text| fold(text, Tolerance::LineEndings));
        // If an edit changes only line endings, its new ones are written as given.
        let verbatim = tolerance == Tolerance::Exact && (old == new || !self.new.contains(&b'\n'));
        let script = if verbatim { Vec::new() } else { script(&old, &new) };

        let mut out = Vec::with_capacity(text.len() + self.new.len());
        let mut original = unfold(text, tolerance);
        let (mut copied, mut replacements, mut end_of_line, mut nearby) = (0, 0, 0, None);
        let mut line_after_high_byte = None;
        for place in search.places() {
            let mut start =
                original.offset(place.start, !search.needle.at_line_start).min(text.len());
            let end = original.offset(place.end, search.needle.at_line_end);
            let (end, past_the_end) = (end.min(text.len()), end > text.len());
            if text[start..].starts_with(b"\n") && text[copied..start].ends_with(b"\r") {
                start -= 1;
            }
            if let ([.., 0x81..=0xFE], [0x40..=0x7E, ..]) = text.split_at(start) {
                line_after_high_byte.get_or_insert_with(|| count_newlines(&text[..start]) + 1);
            }
            let found = &text[start..end];
            out.extend_from_slice(&text[copied..start]);

            if verbatim {
                out.extend_from_slice(self.new);
            } else {
                let reindent = if tolerance.folds_indentation() {
                    Reindent::between(lines(&old), lines(found), lines(&new)).ok_or(start)?
                } else {
                    Reindent::Keep
                };
                if end > end_of_line {
                    end_of_line = line_end(text, end - 1);
                    nearby = ending(&text[..end_of_line])
                        .or_else(|| ending(&text[..line_start(text, end)]));
                }
                let written = out.len();
                if nearby.is_none() && tolerance == Tolerance::Exact {
                    out.extend_from_slice(self.new);
                } else {
                    rewrite(&mut out, found, &script, &reindent, nearby);
                }
                // The old text's final newline is not in the file, so the new text's stays out too.
                if past_the_end {
                    out.truncate(written + content(&out[written..]).len());
                }
            }
            (copied, replacements) = (end, replacements + 1);
            if out.len() > max_bytes {
                break;
            }
        }
        out.extend_from_slice(&text[copied..]);
        Ok(Edited { text: out, replacements, tolerance, line_after_high_byte })
    }
}

/// The change from `old` to `new`, line by line.
fn script<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Line<'a>> {
    let mut script = Vec::new();
    let mut push = |op, text| script.extend(lines(text).map(|text| Line { op, text }));
    let mut at = 0;
    for difference in differences(old, new) {
        push(Op::Keep, &old[at..difference.old.start]);
        at = difference.old.end;
        push(Op::Remove, &old[difference.old]);
        push(Op::Add, &new[difference.new]);
    }
    push(Op::Keep, &old[at..]);
    script
}

/// Folded text to find. To anchor it at a line's start or end, it includes the adjacent newline.
struct Needle {
    bytes: Vec<u8>,
    at_line_start: bool,
    at_line_end: bool,
}

struct Search<'a> {
    /// Starts with the newline before the first line if, and only if, the needle holds one too.
    haystack: &'a [u8],
    needle: &'a Needle,
    finder: Finder<'a>,
    tolerance: Tolerance,
}

impl<'a> Search<'a> {
    fn new(
        mut haystack: &'a [u8],
        needle: &'a Needle,
        tolerance: Tolerance,
        without_added_newline: bool,
    ) -> Self {
        if tolerance != Tolerance::Exact {
            let start = usize::from(!needle.at_line_start);
            haystack = haystack
                .get(start..haystack.len() - usize::from(without_added_newline))
                .unwrap_or_default();
        }
        Self { haystack, needle, finder: Finder::new(&needle.bytes), tolerance }
    }

    fn find(&self, from: usize) -> Option<Range<usize>> {
        let start = from + self.finder.find(self.haystack.get(from..)?)?;
        let pins = usize::from(self.needle.at_line_start) + usize::from(self.needle.at_line_end);
        Some(start..start + self.needle.bytes.len() - pins)
    }

    /// The matches that do not overlap, as ranges of the folded text.
    fn places(&self) -> impl Iterator<Item = Range<usize>> {
        iter::successors(self.find(0), |last| self.find(last.end))
    }

    /// A second match counts even where it overlaps the first.
    fn check_unique(&self, first: &Range<usize>, text: &[u8]) -> Result<(), Mismatch> {
        let Some(second) = self.find(first.start + 1) else { return Ok(()) };
        let later =
            iter::successors(Some(second), |last| self.find(last.end)).map(|place| place.start);
        let mut original = unfold(text, self.tolerance);
        Err(Mismatch::several(iter::once(first.start).chain(later), |start| {
            let start = original.offset(start, !self.needle.at_line_start).min(text.len());
            let column = count_chars(&text[line_start(text, start)..start]) + 1;
            (count_newlines(&text[..start]) + 1, column)
        }))
    }
}
