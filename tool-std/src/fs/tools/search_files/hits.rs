//! Prints the hits of `search_files`, with their context.

use std::collections::VecDeque;
use std::fmt::Write;

use tool_core::Context;

use super::pattern::Pattern;
use super::scanner::{ContextLines, Hit, HitSink, Place, Scanner, is_overlong};
use crate::fs::disk::RootPath;
use crate::fs::error::{Result, cannot_read, check_cancelled};
use crate::fs::settings::Settings;
use crate::fs::store::Store;
use crate::fs::text::{clip, content, lines};
use crate::fs::tools::paging::Paging;

/// How much of an overlong line is shown for one hit.
const WINDOW_CHARS: usize = 300;
/// How many lines are shown of one match.
const MAX_HIT_LINES: usize = 50;

/// Writes hits, with their context, onto a page.
pub(super) struct Printer<'a> {
    page: &'a mut Paging,
    context: ContextLines,
    line_numbers: bool,
    max_line_chars: usize,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        settings: &Settings,
        context: ContextLines,
        line_numbers: bool,
        page: &'a mut Paging,
    ) -> Self {
        Self { page, context, line_numbers, max_line_chars: settings.max_line_chars }
    }

    /// Fills the page from sorted `files` and the number of hits in each.
    pub(super) fn print(
        mut self,
        pattern: &Pattern<'_>,
        store: &Store,
        files: &[(RootPath, usize)],
        cx: &Context,
    ) -> Result<()> {
        let mut scanner = Scanner::new(pattern, Some(self.context), self.max_line_chars, cx);
        let mut skip = self.page.offset;
        for (path, hits) in files {
            if self.page.is_full() {
                break;
            }
            // A file that has gone since it was counted has no hits any more.
            if let Some(file) = (skip < *hits).then(|| store.open_untracked(path).ok()).flatten() {
                let mut report = FilePrinter {
                    path: path.to_string(),
                    skip,
                    left: hits - skip,
                    before: VecDeque::new(),
                    last_hit: None,
                    last_shown: None,
                    printer: &mut self,
                };
                let outcome = scanner.scan(file, &mut report);
                check_cancelled(cx)?;
                outcome.map_err(|cause| cannot_read(path, cause))?;
            }
            skip = skip.saturating_sub(*hits);
        }
        Ok(())
    }

    fn has_context(&self) -> bool {
        self.context.before > 0 || self.context.after > 0
    }

    /// The line, or for an overlong one a window around `place`.
    fn excerpt(&self, line: &[u8], place: Option<Place>) -> String {
        let line = content(line);
        let width = WINDOW_CHARS.min(self.max_line_chars);
        match place {
            Some(Place { byte, chars_before }) => {
                let byte = byte.min(line.len());
                let starts_char = |&at: &usize| line[at] & 0xC0 != 0x80;
                let start =
                    (0..byte).rev().filter(starts_char).take(width / 3).last().unwrap_or(byte);
                let cut = if start > 0 { "[…]" } else { "" };
                format!("{cut}{} [column {}]", clip(&line[start..], width), chars_before + 1)
            }
            None if is_overlong(line, self.max_line_chars) => clip(line, width),
            None => String::from_utf8_lossy(line).into_owned(),
        }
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
    fn format(&self, number: u64, separator: char, line: &[u8], place: Option<Place>) -> String {
        let (path, text) = (&self.path, self.printer.excerpt(line, place));
        if self.printer.line_numbers {
            format!("{path}{separator}{number}{separator}{text}\n")
        } else {
            format!("{path}{separator}{text}\n")
        }
    }

    fn show(&mut self, hit: &Hit<'_>) -> bool {
        let (context, number) = (u64::from(self.printer.context.before), hit.number);
        self.before.retain(|&(before, _)| before + context >= number && before < number);
        let first = self.before.front().map_or(number, |(first, _)| *first);
        let follows = self.last_shown.is_some_and(|last| last + 1 >= first);
        let is_apart = self.printer.has_context() && self.printer.page.shown > 0 && !follows;

        let mut text = String::from(if is_apart { "--\n" } else { "" });
        text.extend(self.before.drain(..).map(|(_, line)| line));
        let (mut rest, mut place, mut last) = (lines(hit.lines).zip(number..), hit.place, number);
        for (line, number) in rest.by_ref().take(MAX_HIT_LINES) {
            text.push_str(&self.format(number, ':', line, place.take()));
            last = number;
        }
        if let Some((_, end)) = rest.last() {
            let _infallible = writeln!(text, "[… the match goes on to line {end}]");
            last = end;
        }
        (self.last_hit, self.last_shown, self.left) =
            (Some(last), Some(last), self.left.saturating_sub(1));
        self.printer.page.push(&text) && (self.printer.context.after > 0 || self.wants_hits())
    }

    fn near_hit(&mut self, number: u64, line: &[u8]) -> bool {
        let line = self.format(number, '-', line, None);
        let Some(end) = self
            .last_hit
            .map(|hit| hit + u64::from(self.printer.context.after))
            .filter(|&end| number <= end)
        else {
            self.before
                .retain(|(before, _)| before + u64::from(self.printer.context.before) >= number);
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

impl HitSink for FilePrinter<'_, '_> {
    fn hit(&mut self, hit: &Hit<'_>) -> bool {
        if self.skip == 0 {
            return self.show(hit);
        }
        self.skip -= 1;
        // A further hit in an overlong line adds no line of context.
        let is_known = self.before.back().is_some_and(|&(last, _)| last == hit.number);
        !self.printer.has_context()
            || is_known
            || lines(hit.lines).zip(hit.number..).all(|(line, number)| self.near_hit(number, line))
    }

    fn context(&mut self, number: u64, line: &[u8]) -> bool {
        self.near_hit(number, line)
    }
}
