//! Finds the place of a hunk.

use std::iter;
use std::ops::Range;

use super::view::{Needle, Views};
use super::{Hunk, Place};
use crate::fs::text::{Line, Mismatch, Op, Reindent, Step, lines};

const IN_ORDER: &str = "a chunk must lie below its `@@` line and below the whole of the chunk before. Put the chunks in the \
                        file's order, and join those that share lines";
const AT_THE_END: &str = "the hunk is marked as the end of the file. Leave out `*** End of File` or `\\ No newline at end of file`";

/// A hunk at its place in the file.
pub(super) struct Placed<'a> {
    pub(super) hunk: &'a Hunk<'a>,
    pub(super) number: usize,
    pub(super) script: &'a [Line<'a>],
    /// The lines of the file that `script` stands for.
    pub(super) lines: Range<usize>,
    pub(super) step: Step,
    pub(super) reindent: Reindent,
}

/// The lines of the old side (without `Op::Add`) or of the new (without `Op::Remove`).
pub(super) fn side<'a>(script: &'a [Line<'a>], without: Op) -> impl Iterator<Item = &'a [u8]> {
    script.iter().filter(move |line| line.op != without).map(|line| line.text)
}

pub(super) struct Locator<'a, 'v> {
    pub(super) views: &'v Views<'v>,
    pub(super) hunk: &'a Hunk<'a>,
    pub(super) number: usize,
    pub(super) script: &'a [Line<'a>],
}

impl<'a> Locator<'a, '_> {
    /// Once a hunk was not where it said, `numbers_hold` is false: a later one may fit by chance.
    pub(super) fn locate(
        &self,
        previous: Option<&Placed<'_>>,
        numbers_hold: bool,
    ) -> Result<Placed<'a>, Mismatch> {
        match &self.hunk.place {
            Place::Stated(line) => self.at_stated_or_only_place(line.filter(|_| numbers_hold)),
            Place::After { anchors, stated } => {
                self.at_first_place(anchors, stated.filter(|_| numbers_hold), previous)
            }
        }
    }

    fn at_stated_or_only_place(&self, stated: Option<usize>) -> Result<Placed<'a>, Mismatch> {
        let (count, height) = (self.views.line_count(), self.height());
        if height == 0 {
            let line = if count == 0 || self.hunk.at_end_of_file {
                Some(count)
            } else {
                stated.filter(|&line| line <= count)
            };
            return line.ok_or(Mismatch::NoContext).and_then(|line| self.place(line, Step::Exact));
        }
        if self.hunk.at_end_of_file {
            return self.search(|needle| Ok(self.at_end(needle, 0)));
        }
        let at_stated = |needle: &Needle| stated.filter(|&line| needle.is_at(self.views, line));
        // Tried before any search, so that the usual patch costs one pass in all.
        for step in [Step::Exact, Step::LineEndings] {
            if let Some(line) = at_stated(&self.needle(step)) {
                return self.place(line, step);
            }
        }
        self.search(|needle| {
            let Some(first) = at_stated(needle).or_else(|| needle.find(self.views, 0..count))
            else {
                return Ok(None);
            };
            match needle.find(self.views, first + 1..count).filter(|_| Some(first) != stated) {
                None => Ok(Some(first)),
                second => {
                    let later = iter::successors(second, |line| {
                        needle.find(self.views, line + height..count)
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
        let count = self.views.line_count();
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
            return self.place(line, Step::Exact);
        }
        // The context may start with the anchor itself.
        let at_anchor =
            |needle: &Needle| anchor_line.filter(|&line| needle.is_at(self.views, line));
        if self.hunk.at_end_of_file {
            return self.search(|needle| Ok(self.at_end(needle, anchor_line.unwrap_or(from))));
        }
        let stated = stated.filter(|&line| line >= anchor_line.unwrap_or(from));
        self.search(|needle| {
            let at_stated = stated.filter(|&line| needle.is_at(self.views, line));
            Ok(at_stated
                .or_else(|| needle.find(self.views, from..count))
                .or_else(|| at_anchor(needle)))
        })
    }

    /// A line that is the anchor, or else one that starts with it as whole words.
    fn find_anchor(&self, anchor: &[u8], from: usize) -> Option<usize> {
        let rest = from..self.views.line_count();
        self.steps()
            .find_map(|step| Needle::new(iter::once(anchor), step).find(self.views, rest.clone()))
            .or_else(|| self.views.line_led_by(anchor, rest))
    }

    fn at_end(&self, needle: &Needle, from: usize) -> Option<usize> {
        self.views
            .line_count()
            .checked_sub(self.height())
            .filter(|&line| line >= from && needle.is_at(self.views, line))
    }

    /// Takes the first step at which `find` gives a line.
    fn search(
        &self,
        find: impl Fn(&Needle) -> Result<Option<usize>, Mismatch>,
    ) -> Result<Placed<'a>, Mismatch> {
        let mut misindented = None;
        for step in self.steps() {
            match find(&self.needle(step))?.map(|line| self.place(line, step)) {
                Some(Ok(placed)) => return Ok(placed),
                Some(Err(mismatch)) => misindented = misindented.or(Some(mismatch)),
                None => {}
            }
        }
        Err(misindented.unwrap_or_else(|| self.miss()))
    }

    /// Lines that are in the file after all need other advice than a look at the nearest block.
    fn miss(&self) -> Mismatch {
        let count = self.views.line_count();
        let needle = self.needle(Step::LOOSEST);
        let Some(line) = needle.find(self.views, 0..count) else {
            return Mismatch::Missing(self.old_text());
        };
        let is_pinned = self.hunk.at_end_of_file && self.at_end(&needle, 0).is_none();
        Mismatch::Misplaced { line: line + 1, rule: if is_pinned { AT_THE_END } else { IN_ORDER } }
    }

    /// An envelope says nothing of line endings, so for it they never tell two places apart.
    fn steps(&self) -> impl Iterator<Item = Step> {
        Step::ALL.into_iter().skip(usize::from(matches!(self.hunk.place, Place::After { .. })))
    }

    fn place(&self, line: usize, step: Step) -> Result<Placed<'a>, Mismatch> {
        let range = line..line + self.height();
        let reindent = if step.folds_indentation() {
            Reindent::between(
                side(self.script, Op::Add),
                lines(self.views.lines(range.clone())),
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
            step,
            reindent,
        })
    }

    fn needle(&self, step: Step) -> Needle {
        Needle::new(side(self.script, Op::Add), step)
    }

    fn height(&self) -> usize {
        side(self.script, Op::Add).count()
    }

    fn old_text(&self) -> Vec<u8> {
        side(self.script, Op::Add).flatten().copied().collect()
    }
}
