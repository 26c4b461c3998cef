//! Finds the hits of a pattern in one file at a time.

use std::io::{self, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use grep_matcher::Matcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use tool_core::Context;

use super::pattern::{Pattern, StoppableMatcher};
use crate::fs::store::Cancellable;
use crate::fs::text::{
    CrAsLf, content, count_chars, count_newlines, ends_lines_with_cr, is_binary, line_end, lines,
};

/// A file up to this size is searched in one piece, and a larger one is read in such pieces.
const BUFFER_BYTES: usize = 64 * 1024;
/// A longer line, or a larger file under `multiline`, is skipped, so that memory has a bound.
const MAX_HELD_BYTES: usize = 64 << 20;

/// A line that matches; the lines of a match under `multiline`; or one match in an overlong line.
pub(super) struct Hit<'a> {
    /// The number of the first line.
    pub(super) number: u64,
    pub(super) lines: &'a [u8],
    /// Where the match starts in the first line, if that is overlong.
    pub(super) place: Option<Place>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) byte: usize,
    pub(super) chars_before: usize,
}

/// How many lines are shown on each side of a hit.
#[derive(Clone, Copy)]
pub(super) struct ContextLines {
    pub(super) before: u8,
    pub(super) after: u8,
}

/// Receives what a scan finds. Each method returns whether to continue.
pub(super) trait HitSink {
    fn hit(&mut self, hit: &Hit<'_>) -> bool;

    fn context(&mut self, _number: u64, _line: &[u8]) -> bool {
        true
    }
}

/// One thread's searcher and buffer.
pub(super) struct Scanner<'a> {
    pattern: &'a Pattern<'a>,
    matcher: StoppableMatcher<'a>,
    searcher: Searcher,
    max_line_chars: usize,
    buffer: Vec<u8>,
    cx: &'a Context,
}

impl<'a> Scanner<'a> {
    /// With `context`, it numbers lines and reports those around each hit.
    pub(super) fn new(
        pattern: &'a Pattern<'a>,
        context: Option<ContextLines>,
        max_line_chars: usize,
        cx: &'a Context,
    ) -> Self {
        let searcher = SearcherBuilder::new()
            .line_number(context.is_some())
            .before_context(context.map_or(0, |lines| lines.before.into()))
            .after_context(context.map_or(0, |lines| lines.after.into()))
            .multi_line(pattern.is_multiline())
            .heap_limit(Some(MAX_HELD_BYTES))
            .build();
        let (matcher, buffer) = (pattern.matcher(cx), vec![0; BUFFER_BYTES]);
        Self { pattern, matcher, searcher, max_line_chars, buffer, cx }
    }

    /// The number of hits, or `None` for a binary file.
    pub(super) fn count(&mut self, file: impl Read, first_only: bool) -> io::Result<Option<usize>> {
        let mut counter = Counter { hits: 0, first_only };
        Ok(self.scan(file, &mut counter)?.then_some(counter.hits))
    }

    /// Whether the last scan may have missed a very long match.
    pub(super) fn may_have_missed(&self) -> bool {
        self.matcher.may_have_missed.get()
    }

    /// Scans `file`, and returns whether it was text.
    pub(super) fn scan(
        &mut self,
        mut file: impl Read,
        report: &mut impl HitSink,
    ) -> io::Result<bool> {
        self.matcher.may_have_missed.set(false);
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
        let Self { pattern, matcher, searcher, .. } = self;
        let (matcher, multiline) = (&*matcher, pattern.is_multiline());
        let sink = Splitter { matcher, report, multiline, max_line_chars: self.max_line_chars };
        let has_cr_endings = ends_lines_with_cr(start, UTF_8);
        let whole = &mut start.chain(InPieces(Cancellable::new(file, self.cx)));
        let whole: &mut dyn Read = if has_cr_endings { &mut CrAsLf(whole) } else { whole };
        if multiline {
            searcher.search_slice(matcher, &read_whole(whole, pattern.names_cr())?, sink)?;
        } else if filled < BUFFER_BYTES && !has_cr_endings {
            searcher.search_slice(matcher, start, sink)?;
        } else {
            searcher.search_reader(matcher, whole, sink)?;
        }
        Ok(true)
    }
}

/// The text in UTF-8, and unless `keep_cr` with LF for CRLF, so that `\n` matches any line's end.
fn read_whole(file: impl Read, keep_cr: bool) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.take(MAX_HELD_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_HELD_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
        bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
    }
    if keep_cr || !bytes.contains(&b'\r') {
        return Ok(bytes);
    }
    let mut text = Vec::with_capacity(bytes.len());
    for line in lines(&bytes) {
        text.extend_from_slice(content(line));
        text.extend(line.last().filter(|&&last| last == b'\n'));
    }
    Ok(text)
}

/// Keeps reads small after a long line has grown the searcher's buffer.
struct InPieces<R>(R);

impl<R: Read> Read for InPieces<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = buffer.len().min(BUFFER_BYTES);
        self.0.read(&mut buffer[..size])
    }
}

pub(super) fn is_overlong(line: &[u8], max_chars: usize) -> bool {
    line.len() > max_chars
        && (line.len() > max_chars.saturating_add(1).saturating_mul(char::MAX_LEN_UTF8)
            || count_chars(content(line)) > max_chars)
}

/// Splits what the searcher found into hits. It joins matches on the same or on adjacent lines.
struct Splitter<'a, R> {
    matcher: &'a StoppableMatcher<'a>,
    report: &'a mut R,
    multiline: bool,
    max_line_chars: usize,
}

impl<R: HitSink> Sink for Splitter<'_, R> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let (text, first_number) = (found.bytes(), found.line_number().unwrap_or(1));
        let whole = Hit { number: first_number, lines: text, place: None };
        if !self.multiline && !is_overlong(text, self.max_line_chars) {
            return Ok(self.report.hit(&whole));
        }

        let (mut line, mut number): (Range<usize>, _) = (0..line_end(text, 0), first_number);
        let mut is_long = is_overlong(&text[line.clone()], self.max_line_chars);
        let (mut place, mut reported, mut go_on) = (Place::default(), 0, true);
        let searched = if self.multiline { text } else { content(text) };
        self.matcher.find_iter(searched, |found| {
            while found.start() >= line.end && line.end < text.len() {
                (line, number) = (line.end..line_end(text, line.end), number + 1);
                is_long = is_overlong(&text[line.clone()], self.max_line_chars);
                place = Place::default();
            }
            let end =
                if found.end() > line.end { line_end(text, found.end() - 1) } else { line.end };
            if is_long && (!found.is_empty() || end > reported) {
                place.chars_before += count_chars(&text[line.start + place.byte..found.start()]);
                place.byte = found.start() - line.start;
                let lines = &text[line.start..end];
                go_on = self.report.hit(&Hit { number, lines, place: Some(place) });
            } else if end > reported {
                // A line that the hit before has shown is not shown again.
                let start = line.start.max(reported);
                let number = number + count_newlines(&text[line.start..start]) as u64;
                go_on = self.report.hit(&Hit { number, lines: &text[start..end], place: None });
            }
            reported = reported.max(end);
            go_on
        })?;
        Ok(if reported == 0 { self.report.hit(&whole) } else { go_on })
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.report.context(line.line_number().unwrap_or(1), line.bytes()))
    }
}

struct Counter {
    hits: usize,
    first_only: bool,
}

impl HitSink for Counter {
    fn hit(&mut self, _: &Hit<'_>) -> bool {
        self.hits += 1;
        !self.first_only
    }
}
