//! A file's lines at each step of matching, folded only when a hunk needs that step.

use std::cell::OnceCell;
use std::iter;
use std::ops::Range;

use memchr::memchr_iter;
use memchr::memmem::Finder;

use crate::fs::text::{Step, fold, fold_lines, lines};

pub(super) struct Views<'a> {
    pub(super) text: &'a [u8],
    /// Where each line starts, and where the last one ends.
    starts: Vec<usize>,
    folded: [OnceCell<View>; Step::ALL.len()],
}

struct View {
    /// Every line stands between two newlines.
    folded: Vec<u8>,
    newlines: Vec<usize>,
}

impl<'a> Views<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let ends = lines(text).scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self { text, starts: iter::once(0).chain(ends).collect(), folded: Default::default() }
    }

    pub(super) fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The real bytes of these lines.
    pub(super) fn lines(&self, lines: Range<usize>) -> &'a [u8] {
        &self.text[self.starts[lines.start]..self.starts[lines.end]]
    }

    fn at(&self, step: Step) -> &View {
        self.folded[step as usize].get_or_init(|| {
            let folded = fold_lines(self.text, step);
            View { newlines: memchr_iter(b'\n', &folded).collect(), folded }
        })
    }
}

/// Whole lines to find, folded as a view is.
pub(super) struct Needle {
    finder: Finder<'static>,
    step: Step,
}

impl Needle {
    pub(super) fn new<'a>(lines: impl Iterator<Item = &'a [u8]>, step: Step) -> Self {
        let mut bytes = vec![b'\n'];
        for line in lines {
            bytes.extend(fold(line, step));
            if !line.ends_with(b"\n") {
                bytes.push(b'\n');
            }
        }
        Self { finder: Finder::new(&bytes).into_owned(), step }
    }

    pub(super) fn is_at(&self, views: &Views<'_>, line: usize) -> bool {
        let view = views.at(self.step);
        view.newlines
            .get(line)
            .is_some_and(|&start| view.folded[start..].starts_with(self.finder.needle()))
    }

    /// The first line of the first match that lies within `lines`.
    pub(super) fn find(&self, views: &Views<'_>, lines: Range<usize>) -> Option<usize> {
        let view = views.at(self.step);
        let (&start, &end) = (view.newlines.get(lines.start)?, view.newlines.get(lines.end)?);
        let found = start + self.finder.find(view.folded.get(start..=end)?)?;
        Some(view.newlines.partition_point(|&newline| newline < found))
    }
}
