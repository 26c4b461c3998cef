//! Finds the place of a hunk.

use std::iter;
use std::ops::Range;

use super::model::{Hunk, Place, side};
use super::view::{IndexedFile, Needle};
use crate::fs::text::{Line, Mismatch, Op, Reindent, Tolerance, lines};

const IN_ORDER: &str = "a chunk must lie below its `@@` line and below the whole of the chunk before. Put the chunks in the \
                        file's order, and join those that share lines";
const AT_THE_END: &str = "the hunk is marked as the end of the file. Leave out `*** End of File` or `\\ No newline at end of file`";

/// A hunk at its place in the file.
pub(super) struct Placed<'a> {
    pub(super) hunk: &'a Hunk<'a>,
    pub(super) number: usize,
    pub(super) script: &'a [Line<'a>],
    /// The lines of the file that `script` matched.
    pub(super) lines: Range<usize>,
    pub(super) tolerance: Tolerance,
    pub(super) reindent: Reindent,
}

pub(super) struct Locator<'a, 'v> {
    pub(super) file: &'v IndexedFile<'v>,
    pub(super) hunk: &'a Hunk<'a>,
    pub(super) number: usize,
    pub(super) script: &'a [Line<'a>],
}

impl<'a> Locator<'a, '_> {
    /// `trust_line_numbers` is false after a hunk with a wrong line number. Later hunks are then placed
    /// by their context alone, since one could match at its stated line by chance.
    pub(super) fn locate(
        &self,
        previous: Option<&Placed<'_>>,
        trust_line_numbers: bool,
    ) -> Result<Placed<'a>, Mismatch> {
        match &self.hunk.place {
            Place::Stated(line) => {
                self.at_stated_or_only_place(line.filter(|_| trust_line_numbers))
            }
            Place::After { anchors, stated } => {
                self.at_first_place(anchors, stated.filter(|_| trust_line_numbers), previous)
            }
        }
    }

    fn at_stated_or_only_place(&self, stated: Option<usize>) -> Result<Placed<'a>, Mismatch> {
        let (count, height) = (self.file.line_count(), self.height());
        if height == 0 {
            let line = if count == 0 || self.hunk.at_end_of_file {
                Some(count)
            } else {
                stated.filter(|&line| line <= count)
            };
            return line
                .ok_or(Mismatch::NoContext)
                .and_then(|line| self.place(line, Tolerance::Exact));
        }
        if self.hunk.at_end_of_file {
            return self.search(|needle| Ok(self.at_end(needle, 0)));
        }
        let at_stated = |needle: &Needle| stated.filter(|&line| needle.is_at(self.file, line));
        // Tried before any search, so that the usual patch costs one pass in all.
        for tolerance in [Tolerance::Exact, Tolerance::LineEndings] {
            if let Some(line) = at_stated(&self.needle(tolerance)) {
                return self.place(line, tolerance);
            }
        }
        self.search(|needle| {
            let Some(first) = at_stated(needle).or_else(|| needle.find(self.file, 0..count)) else {
                return Ok(None);
            };
            match needle.find(self.file, first + 1..count).filter(|_| Some(first) != stated) {
                None => Ok(Some(first)),
                second => {
                    let later = iter::successors(second, |line| {
                        needle.find(self.file, line + height..count)
                    });
                    Err(Mismatch::several(iter::once(first).chain(later), |line| (line + 1, 1)))
                }
            }
        })
    }

    fn at_first_place(
        &self,
        anchors: &[&str],
        stated: Option<usize>,
        previous: Option<&Placed<'_>>,
    ) -> Result<Placed<'a>, Mismatch> {
        let count = self.file.line_count();
        let mut from = previous.map_or(0, |previous| previous.lines.end);
        let mut anchor_line = None;
        for anchor in anchors {
            anchor_line = self.find_anchor(anchor.as_bytes(), from);
            // Several chunks in one function may each name it.
            let is_repeated = previous.is_some_and(
                |previous| matches!(&previous.hunk.place, Place::After { anchors, .. } if anchors.contains(anchor)),
            );
            match anchor_line {
                Some(line) => from = line + 1,
                None if is_repeated && self.height() > 0 => {}
                None => {
                    return Err(match self.find_anchor(anchor.as_bytes(), 0) {
                        Some(line) => Mismatch::Misplaced { line: line + 1, rule: IN_ORDER },
                        None => Mismatch::NoAnchor(anchor.as_bytes().to_vec()),
                    });
                }
            }
        }
        if self.height() == 0 {
            let line = match stated {
                _ if self.hunk.at_end_of_file => count,
                Some(line) if (from..=count).contains(&line) => line,
                _ if anchors.is_empty() => count,
                _ => from,
            };
            return self.place(line, Tolerance::Exact);
        }
        // The context may start with the anchor itself.
        let at_anchor = |needle: &Needle| anchor_line.filter(|&line| needle.is_at(self.file, line));
        if self.hunk.at_end_of_file {
            return self.search(|needle| Ok(self.at_end(needle, anchor_line.unwrap_or(from))));
        }
        let stated = stated.filter(|&line| line >= anchor_line.unwrap_or(from));
        self.search(|needle| {
            let at_stated = stated.filter(|&line| needle.is_at(self.file, line));
            Ok(at_stated
                .or_else(|| needle.find(self.file, from..count))
                .or_else(|| at_anchor(needle)))
        })
    }

    /// A line that is the anchor, or else one that starts with it as whole words.
    fn find_anchor(&self, anchor: &[u8], from: usize) -> Option<usize> {
        let rest = from..self.file.line_count();
        self.tolerances()
            .find_map(|tolerance| {
                Needle::new(iter::once(anchor), tolerance).find(self.file, rest.clone())
            })
            .or_else(|| self.file.line_starting_with(anchor, rest))
    }

    fn at_end(&self, needle: &Needle, from: usize) -> Option<usize> {
        self.file
            .line_count()
            .checked_sub(self.height())
            .filter(|&line| line >= from && needle.is_at(self.file, line))
    }

    /// Uses the strictest tolerance at which `find` gives a line.
    fn search(
        &self,
        find: impl Fn(&Needle) -> Result<Option<usize>, Mismatch>,
    ) -> Result<Placed<'a>, Mismatch> {
        let mut misindented = None;
        for tolerance in self.tolerances() {
            match find(&self.needle(tolerance))?.map(|line| self.place(line, tolerance)) {
                Some(Ok(placed)) => return Ok(placed),
                Some(Err(mismatch)) => misindented = misindented.or(Some(mismatch)),
                None => {}
            }
        }
        Err(misindented.unwrap_or_else(|| self.miss()))
    }

    /// Explains a failed search. If the lines are elsewhere in the file, the error says where,
    /// instead of showing the nearest block.
    fn miss(&self) -> Mismatch {
        let count = self.file.line_count();
        let needle = self.needle(Tolerance::LOOSEST);
        let Some(line) = needle.find(self.file, 0..count) else {
            return Mismatch::Missing(self.old_text());
        };
        let is_pinned = self.hunk.at_end_of_file && self.at_end(&needle, 0).is_none();
        Mismatch::Misplaced { line: line + 1, rule: if is_pinned { AT_THE_END } else { IN_ORDER } }
    }

    /// The tolerances to try. An envelope does not specify line endings, so it skips the exact
    /// match.
    fn tolerances(&self) -> impl Iterator<Item = Tolerance> {
        Tolerance::ALL.into_iter().skip(usize::from(matches!(self.hunk.place, Place::After { .. })))
    }

    fn place(&self, line: usize, tolerance: Tolerance) -> Result<Placed<'a>, Mismatch> {
        let range = line..line + self.height();
        let reindent = if tolerance.folds_indentation() {
            Reindent::between(
                side(self.script, Op::Add),
                lines(self.file.lines(range.clone())),
                side(self.script, Op::Remove),
            )
            .ok_or_else(|| Mismatch::Indentation { wanted: self.old_text(), line: line + 1 })?
        } else {
            Reindent::Keep
        };
        Ok(Placed {
            hunk: self.hunk,
            number: self.number,
            script: self.script,
            lines: range,
            tolerance,
            reindent,
        })
    }

    fn needle(&self, tolerance: Tolerance) -> Needle {
        Needle::new(side(self.script, Op::Add), tolerance)
    }

    fn height(&self) -> usize {
        side(self.script, Op::Add).count()
    }

    fn old_text(&self) -> Vec<u8> {
        side(self.script, Op::Add).flatten().copied().collect()
    }
}
