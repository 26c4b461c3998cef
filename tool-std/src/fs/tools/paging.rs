//! One page of the sorted results of `find_files` or `search_files`.

use std::fmt::Display;

use super::count::count;
use crate::fs::settings::Settings;
use crate::fs::walk::Walk;

pub(super) struct Paging {
    text: String,
    pub(super) offset: usize,
    pub(super) shown: usize,
    limit: usize,
    max_bytes: usize,
    lines_left: usize,
}

impl Paging {
    pub(super) fn new(settings: &Settings, offset: usize, limit: Option<usize>) -> Self {
        let limit = limit.unwrap_or(usize::MAX).min(settings.max_search_hits);
        Self {
            text: String::new(),
            offset,
            shown: 0,
            limit,
            max_bytes: settings.result_limit.bytes,
            lines_left: settings.result_limit.lines,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.shown >= self.limit
    }

    /// Adds the lines of one result, if there is room. There always is for the first.
    pub(super) fn push(&mut self, lines: &str) -> bool {
        if self.shown > 0 && !self.has_room(lines) {
            self.limit = self.shown;
        }
        if self.is_full() {
            return false;
        }
        self.append(lines);
        self.shown += 1;
        true
    }

    /// Adds a line that follows the last result. If there is no room, the page ends, and says so.
    pub(super) fn push_context(&mut self, line: &str) -> bool {
        let fits = self.has_room(line);
        self.append(if fits { line } else { "[…]\n" });
        if !fits {
            self.limit = self.shown;
        }
        fits
    }

    fn has_room(&self, lines: &str) -> bool {
        self.text.len() + lines.len() <= self.max_bytes && lines.lines().count() <= self.lines_left
    }

    fn append(&mut self, lines: &str) {
        self.text.push_str(lines);
        self.lines_left = self.lines_left.saturating_sub(lines.lines().count());
    }

    /// Sorts as many of the `results` as can come before the end of this page, and returns those.
    pub(super) fn sort_enough<'a, T>(
        &self,
        results: &'a mut [T],
        key: impl Fn(&T) -> &[u8],
    ) -> &'a [T] {
        let order = |a: &T, b: &T| key(a).cmp(key(b));
        let end = self.offset.saturating_add(self.limit);
        let first = if end < results.len() {
            results.select_nth_unstable_by(end, order).0
        } else {
            results
        };
        first.sort_unstable_by(order);
        first
    }

    /// Fills the page from all the results, each of one line.
    pub(super) fn fill(&mut self, results: impl Iterator<Item = impl Display>) {
        let _all_fit = results.skip(self.offset).all(|result| self.push(&format!("{result}\n")));
    }

    /// Says which of the `total` results these are and how to get the rest, unless they are all.
    pub(super) fn continuation(&self, total: usize, noun: &str) -> Option<String> {
        let (first, last) = (self.offset.saturating_add(1), self.offset.saturating_add(self.shown));
        match self.shown {
            shown if shown == total => None,
            0 => Some(format!("Offset {} is past the last of {}", self.offset, count(total, noun))),
            _ if last < total => {
                Some(format!("Showing {noun}s {first}-{last}. Continue with offset {last}"))
            }
            _ => Some(format!("Showing {noun}s {first}-{last}")),
        }
    }

    /// The page, closed by `sentences` if there are any.
    pub(super) fn finish(mut self, sentences: impl IntoIterator<Item = Option<String>>) -> String {
        let sentences: Vec<_> = sentences.into_iter().flatten().collect();
        if sentences.is_empty() {
            self.text.pop();
            return self.text;
        }
        format!("{}[{}]", self.text, sentences.join(". "))
    }
}

/// Names what a walk left out, for a result that may be missing something.
pub(super) fn left_out(ignored: usize, walk: &Walk<'_>) -> [Option<String>; 3] {
    let unreadable_folders = walk.unreadable_folders().len();
    [
        (ignored > 0).then(|| {
            format!(
                "{} left out as `.git` or by `.gitignore`; give one as `path` to look there",
                count(ignored, "path")
            )
        }),
        (unreadable_folders > 0)
            .then(|| format!("{} could not be read", count(unreadable_folders, "folder"))),
        walk.cut_ignore_file().map(|path| {
            format!("`{path}` is over 1 MiB or has a line over 1,024 bytes, so some of its rules were not applied")
        }),
    ]
}
