//! A file's lines, with an index of where the patch's lines occur at each tolerance.
//!
//! One pass per tolerance finds all the patch's lines, so a search checks only the places where its
//! rarest line occurs.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::iter;
use std::ops::Range;

use memchr::memmem::Finder;

use super::model::{Hunk, Place, side};
use crate::fs::text::{Op, Tolerance, count_newlines, fold, fold_lines, lines};

/// For each text, the indexes of the file's lines that have it, in rising order.
type Index = HashMap<Vec<u8>, Vec<usize>>;

pub(super) struct IndexedFile<'a> {
    pub(super) text: &'a [u8],
    hunks: &'a [Hunk<'a>],
    /// Where each line starts, and where the last one ends.
    starts: Vec<usize>,
    whole_lines: [OnceCell<Index>; Tolerance::ALL.len()],
    line_starts: OnceCell<Index>,
}

impl<'a> IndexedFile<'a> {
    pub(super) fn new(text: &'a [u8], hunks: &'a [Hunk<'a>]) -> Self {
        let ends = lines(text).scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let starts = iter::once(0).chain(ends).collect();
        Self { text, hunks, starts, whole_lines: Default::default(), line_starts: OnceCell::new() }
    }

    pub(super) fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The real bytes of these lines.
    pub(super) fn lines(&self, lines: Range<usize>) -> &'a [u8] {
        &self.text[self.starts[lines.start]..self.starts[lines.end]]
    }

    /// The first of `within` that starts with `anchor` as whole words, however it is indented.
    pub(super) fn line_starting_with(&self, anchor: &[u8], within: Range<usize>) -> Option<usize> {
        let index = self.line_starts.get_or_init(|| self.index_line_starts());
        first_from(index.get(anchor.trim_ascii())?, within.start).filter(|&line| line < within.end)
    }

    fn index_line_starts(&self) -> Index {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        let mut index: Index =
            self.anchors().map(|anchor| (anchor.trim_ascii().to_vec(), Vec::new())).collect();
        let lengths: BTreeSet<_> = index.keys().map(Vec::len).collect();
        for (number, line) in lines(self.text).map(<[u8]>::trim_ascii).enumerate() {
            for &length in lengths.range(..=line.len()) {
                if !line.get(length).is_some_and(is_word)
                    && let Some(places) = index.get_mut(&line[..length])
                {
                    places.push(number);
                }
            }
        }
        index
    }

    /// Where a line of the patch, folded at `tolerance`, occurs in the file.
    fn places(&self, line: &[u8], tolerance: Tolerance) -> &[usize] {
        let index =
            self.whole_lines[tolerance as usize].get_or_init(|| self.index_whole_lines(tolerance));
        index.get(line).map_or(&[], Vec::as_slice)
    }

    fn index_whole_lines(&self, tolerance: Tolerance) -> Index {
        let old_lines = self.hunks.iter().flat_map(|hunk| side(&hunk.lines, Op::Add));
        let mut index: Index = old_lines
            .chain(self.anchors())
            .map(|line| (fold_line(line, tolerance), Vec::new()))
            .collect();
        for (number, line) in lines(&fold_lines(self.text, tolerance)[1..]).enumerate() {
            if let Some(places) = index.get_mut(line) {
                places.push(number);
            }
        }
        index
    }

    fn anchors(&self) -> impl Iterator<Item = &'a [u8]> {
        let anchors = self.hunks.iter().flat_map(|hunk| match &hunk.place {
            Place::After { anchors, .. } => &anchors[..],
            Place::Stated(_) => &[],
        });
        anchors.map(|anchor| anchor.as_bytes())
    }
}

fn first_from(places: &[usize], from: usize) -> Option<usize> {
    places.get(places.partition_point(|&line| line < from)).copied()
}

/// A folded line, which always ends in a newline.
fn fold_line(line: &[u8], tolerance: Tolerance) -> Vec<u8> {
    let mut folded = fold(line, tolerance);
    if !line.ends_with(b"\n") {
        folded.push(b'\n');
    }
    folded
}

/// Whole lines of the patch to find, folded so that each is between two newlines.
pub(super) struct Needle {
    finder: Finder<'static>,
    height: usize,
    tolerance: Tolerance,
}

impl Needle {
    pub(super) fn new<'a>(lines: impl Iterator<Item = &'a [u8]>, tolerance: Tolerance) -> Self {
        let bytes: Vec<_> =
            iter::once(b'\n').chain(lines.flat_map(|line| fold_line(line, tolerance))).collect();
        Self {
            finder: Finder::new(&bytes).into_owned(),
            height: count_newlines(&bytes) - 1,
            tolerance,
        }
    }

    pub(super) fn is_at(&self, file: &IndexedFile<'_>, line: usize) -> bool {
        let end = line.saturating_add(self.height);
        end <= file.line_count()
            && fold_lines(file.lines(line..end), self.tolerance) == self.finder.needle()
    }

    /// The first line of the first match that lies within `within`.
    pub(super) fn find(&self, file: &IndexedFile<'_>, within: Range<usize>) -> Option<usize> {
        let (offset, places) = lines(&self.finder.needle()[1..])
            .map(|line| file.places(line, self.tolerance))
            .enumerate()
            .min_by_key(|(_, places)| places.len())?;
        let mut from = within.start;
        loop {
            let start = first_from(places, from + offset)? - offset;
            if start + self.height > within.end {
                return None;
            }
            // Trying `height` starts at once keeps the search linear where the places are dense.
            let end = (start + 2 * self.height - 1).min(within.end);
            let folded = fold_lines(file.lines(start..end), self.tolerance);
            if let Some(found) = self.finder.find(&folded) {
                return Some(start + count_newlines(&folded[..found]));
            }
            from = start + self.height;
        }
    }
}
