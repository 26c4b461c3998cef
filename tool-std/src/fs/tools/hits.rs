//! Counts and prints the hits of `search_files` in one file at a time.

use std::collections::VecDeque;
use std::io::{self, Read};

use encoding_rs::UTF_8;
use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use tool_core::Context;

use super::paging::Paging;
use crate::fs::Settings;
use crate::fs::error::{Result, cannot_read};
use crate::fs::store::{Cancellable, RootPath, Store};
use crate::fs::text::{CrAsLf, clip, content, ends_lines_with_cr, is_binary};

/// A file up to this size is searched in one piece.
const BUFFER_BYTES: usize = 64 * 1024;
/// A longer line makes its file count as skipped, so that memory has a bound.
const MAX_LINE_BYTES: usize = 64 << 20;
/// How much of an overlong line is shown.
const WINDOW_CHARS: usize = 500;

/// One thread's means to search files.
pub(super) struct Scanner<'a> {
    /// A clone, since threads that share one contend for its scratch space.
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
    cx: &'a Context,
}

impl<'a> Scanner<'a> {
    pub(super) fn counting(matcher: &RegexMatcher, cx: &'a Context) -> Self {
        Self::new(matcher, SearcherBuilder::new().line_number(false), cx)
    }

    fn new(matcher: &RegexMatcher, builder: &mut SearcherBuilder, cx: &'a Context) -> Self {
        let searcher = builder.heap_limit(Some(MAX_LINE_BYTES)).build();
        Self { matcher: matcher.clone(), searcher, buffer: vec![0; BUFFER_BYTES], cx }
    }

    /// The number of lines that match, or `None` for a binary file.
    pub(super) fn count(&mut self, file: impl Read, first_only: bool) -> io::Result<Option<usize>> {
        let mut counter = Counter { hits: 0, first_only };
        Ok(self.scan(file, &mut counter)?.then_some(counter.hits))
    }

    /// Says whether the file was text.
    fn scan(
        &mut self,
        mut file: impl Read,
        sink: impl Sink<Error = io::Error>,
    ) -> io::Result<bool> {
        let mut filled = 0;
        while filled < self.buffer.len() {
            match file.read(&mut self.buffer[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        let start = &self.buffer[..filled];
        if is_binary(start, UTF_8) {
            return Ok(false);
        }
        let whole = start.chain(Cancellable::new(file, self.cx));
        if ends_lines_with_cr(start, UTF_8) {
            self.searcher.search_reader(&self.matcher, CrAsLf(whole), sink)?;
        } else if filled < self.buffer.len() {
            self.searcher.search_slice(&self.matcher, start, sink)?;
        } else {
            self.searcher.search_reader(&self.matcher, whole, sink)?;
        }
        Ok(true)
    }
}

struct Counter {
    hits: usize,
    first_only: bool,
}

impl Sink for Counter {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, _: &SinkMatch<'_>) -> io::Result<bool> {
        self.hits += 1;
        Ok(!self.first_only)
    }
}

/// Writes hits, with their context, onto a page.
pub(super) struct Printer<'a> {
    matcher: &'a RegexMatcher,
    page: &'a mut Paging,
    context: u64,
    max_line_chars: usize,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        matcher: &'a RegexMatcher,
        settings: &Settings,
        context: usize,
        page: &'a mut Paging,
    ) -> Self {
        Self { matcher, page, context: context as u64, max_line_chars: settings.max_line_chars }
    }

    /// Fills the page from sorted `files` and the number of hits in each.
    pub(super) fn print(
        mut self,
        store: &Store,
        files: &[(RootPath, usize)],
        cx: &Context,
    ) -> Result<()> {
        let context = usize::try_from(self.context).unwrap_or(0);
        let mut scanner = Scanner::new(
            self.matcher,
            SearcherBuilder::new().before_context(context).after_context(context),
            cx,
        );
        let mut skip = self.page.offset;
        for (path, hits) in files {
            if self.page.is_full() {
                break;
            }
            // A file that has gone since it was counted has no hits any more.
            if let Some(file) = (skip < *hits).then(|| store.peek(path).ok()).flatten() {
                let sink = FilePrinter {
                    path: path.to_string(),
                    skip,
                    left: hits - skip,
                    before: VecDeque::new(),
                    last_hit: None,
                    last_shown: None,
                    printer: &mut self,
                };
                scanner.scan(file, sink).map_err(|cause| cannot_read(path, cause))?;
            }
            skip = skip.saturating_sub(*hits);
        }
        Ok(())
    }

    /// The line, or for an overlong one a window around its first match.
    fn excerpt(&self, line: &[u8]) -> String {
        let line = content(line);
        if line.len() <= self.max_line_chars.saturating_mul(char::MAX_LEN_UTF8) {
            let text = String::from_utf8_lossy(line);
            if text.chars().count() <= self.max_line_chars {
                return text.into_owned();
            }
        }
        let width = WINDOW_CHARS.min(self.max_line_chars);
        let hit = self.matcher.find(line).ok().flatten().map_or(0, |found| found.start());
        let starts_char = |&at: &usize| line[at] & 0xC0 != 0x80;
        let start = (0..hit).rev().filter(starts_char).take(width / 3).last().unwrap_or(hit);
        format!("{}{}", if start > 0 { "[…]" } else { "" }, clip(&line[start..], width))
    }
}

struct FilePrinter<'a, 'p> {
    printer: &'a mut Printer<'p>,
    path: String,
    /// Hits that belong to earlier pages. They can still be context.
    skip: usize,
    /// Hits still to come, so that the rest of the file need not be read.
    left: usize,
    /// Lines that will be context if a hit follows closely.
    before: VecDeque<(u64, String)>,
    last_hit: Option<u64>,
    last_shown: Option<u64>,
}

impl FilePrinter<'_, '_> {
    fn format(&self, number: u64, separator: char, line: &[u8]) -> String {
        format!("{}{separator}{number}{separator}{}\n", self.path, self.printer.excerpt(line))
    }

    fn hit(&mut self, number: u64, line: &[u8]) -> bool {
        let context = self.printer.context;
        self.before.retain(|(before, _)| before + context >= number);
        let first = self.before.front().map_or(number, |(first, _)| *first);
        let is_apart =
            context > 0 && self.printer.page.shown > 0 && self.last_shown != Some(first - 1);

        let mut lines = String::from(if is_apart { "--\n" } else { "" });
        lines.extend(self.before.drain(..).map(|(_, line)| line));
        lines.push_str(&self.format(number, ':', line));
        (self.last_hit, self.last_shown, self.left) =
            (Some(number), Some(number), self.left.saturating_sub(1));
        self.printer.page.push(&lines) && (context > 0 || self.wants_hits())
    }

    fn near_hit(&mut self, number: u64, line: &[u8]) -> bool {
        let line = self.format(number, '-', line);
        let Some(end) =
            self.last_hit.map(|hit| hit + self.printer.context).filter(|&end| number <= end)
        else {
            self.before.retain(|(before, _)| before + self.printer.context > number);
            self.before.push_back((number, line));
            return self.wants_hits();
        };
        self.last_shown = Some(number);
        self.printer.page.push_context(&line) && (number < end || self.wants_hits())
    }

    fn wants_hits(&self) -> bool {
        self.left > 0 && !self.printer.page.is_full()
    }
}

impl Sink for FilePrinter<'_, '_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, hit: &SinkMatch<'_>) -> io::Result<bool> {
        let number = hit.line_number().unwrap_or(1);
        if self.skip == 0 {
            return Ok(self.hit(number, hit.bytes()));
        }
        self.skip -= 1;
        Ok(self.printer.context == 0 || self.near_hit(number, hit.bytes()))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.near_hit(line.line_number().unwrap_or(1), line.bytes()))
    }
}
