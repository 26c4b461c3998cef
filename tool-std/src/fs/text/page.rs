//! Reads a page of numbered lines from a stream, in bounded memory.

use std::fmt::Write;
use std::io::{self, BufRead};

use encoding_rs::{CoderResult, Encoding};
use memchr::memchr_iter;

use super::lines::count_newlines;

const DECODED_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub(in crate::fs) struct PageLimits {
    /// From 1.
    pub(in crate::fs) first_line: usize,
    pub(in crate::fs) last_line: usize,
    /// Whether a range that does not fit loses its start, and not its end.
    pub(in crate::fs) keeps_end: bool,
    pub(in crate::fs) max_lines: usize,
    pub(in crate::fs) max_bytes: usize,
    pub(in crate::fs) max_line_chars: usize,
}

#[derive(Default)]
pub(in crate::fs) struct Page {
    /// Each line as its number, a tab, its text and a newline.
    pub(in crate::fs) text: String,
    pub(in crate::fs) first_line: usize,
    pub(in crate::fs) shown_lines: usize,
    pub(in crate::fs) total_lines: usize,
    last_cut_line: usize,
    pub(in crate::fs) has_crlf: bool,
    /// The encoding, if some bytes of the file are invalid in it.
    pub(in crate::fs) failed_encoding: Option<&'static Encoding>,
}

impl Page {
    /// Reads `source` to its end. A BOM overrides `encoding`.
    pub(in crate::fs) fn read(
        mut source: impl BufRead,
        encoding: &'static Encoding,
        limits: PageLimits,
    ) -> io::Result<Self> {
        let page = Self { first_line: limits.first_line, ..Self::default() };
        let mut builder = Builder { page, limits, line: OpenLine::default(), full: false };
        let mut decoder = encoding.new_decoder();
        let mut text = String::with_capacity(DECODED_BYTES);
        loop {
            let bytes = source.fill_buf()?;
            let last = bytes.is_empty();
            text.clear();
            let (outcome, used, failed) = decoder.decode_to_string(bytes, &mut text, last);
            source.consume(used);
            builder.push(&text);
            if failed {
                builder.page.failed_encoding = Some(decoder.encoding());
            }
            if last && outcome == CoderResult::InputEmpty {
                break;
            }
        }
        if builder.line.begun {
            builder.end_line(false);
        }
        if limits.keeps_end {
            builder.page.drop_first_lines(limits);
        }
        Ok(builder.page)
    }

    pub(in crate::fs) fn has_cut_lines(&self) -> bool {
        self.last_cut_line >= self.first_line
    }

    /// Drops lines from the start until the rest fits, or one is left.
    fn drop_first_lines(&mut self, limits: PageLimits) {
        let mut start = 0;
        for newline in memchr_iter(b'\n', self.text.as_bytes()) {
            let fits =
                self.shown_lines <= limits.max_lines && self.text.len() - start <= limits.max_bytes;
            if fits || self.shown_lines == 1 {
                break;
            }
            start = newline + 1;
            self.first_line += 1;
            self.shown_lines -= 1;
        }
        self.text.drain(..start);
    }
}

struct Builder {
    page: Page,
    limits: PageLimits,
    line: OpenLine,
    full: bool,
}

#[derive(Default)]
struct OpenLine {
    /// At least as much as can be shown.
    start: String,
    chars_after_start: usize,
    ends_with_cr: bool,
    begun: bool,
}

impl Builder {
    fn is_showing(&self) -> bool {
        !self.full && self.page.total_lines + 1 >= self.limits.first_line
    }

    fn push(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        // Most of a large file is only counted.
        let newlines = count_newlines(text.as_bytes());
        if self.full || self.page.total_lines + newlines + 1 < self.limits.first_line {
            self.page.total_lines += newlines;
        } else {
            let mut start = 0;
            for newline in memchr_iter(b'\n', text.as_bytes()) {
                self.extend_line(&text[start..newline]);
                self.end_line(true);
                start = newline + 1;
            }
            self.extend_line(&text[start..]);
        }
        self.line.begun = !text.ends_with('\n');
    }

    fn extend_line(&mut self, text: &str) {
        if text.is_empty() || !self.is_showing() {
            return;
        }
        let room = match self.line.chars_after_start {
            0 => {
                self.limits.max_line_chars.saturating_mul(char::MAX_LEN_UTF8)
                    - self.line.start.len()
            }
            _ => 0,
        };
        let (kept, rest) = text.split_at(text.floor_char_boundary(room));
        self.line.start.push_str(kept);
        self.line.chars_after_start += rest.chars().count();
        self.line.ends_with_cr = text.ends_with('\r');
    }

    fn end_line(&mut self, at_newline: bool) {
        if self.is_showing() {
            self.show_line(at_newline && self.line.ends_with_cr);
        }
        self.page.total_lines += 1;
        self.line.start.clear();
        (self.line.chars_after_start, self.line.ends_with_cr) = (0, false);
    }

    fn show_line(&mut self, crlf: bool) {
        let Self { page, limits, line, .. } = self;
        if crlf && line.chars_after_start > 0 {
            line.chars_after_start -= 1;
        } else if crlf {
            line.start.pop();
        }
        let is_long = line.start.len() > limits.max_line_chars;
        let cut = is_long.then(|| line.start.char_indices().nth(limits.max_line_chars)).flatten();
        // The first line is shown whatever its size, or no offset would get past it.
        let end = cut.map_or(limits.max_bytes, |(end, _)| end.min(limits.max_bytes));
        let (shown, rest) = line.start.split_at(line.start.floor_char_boundary(end));
        let left_out = rest.chars().count() + line.chars_after_start;

        let before = page.text.len();
        let number = page.total_lines + 1;
        page.text.extend([itoa::Buffer::new().format(number), "\t", shown]);
        if left_out > 0 {
            let _infallible = write!(page.text, "[… {left_out} more characters]");
        }
        page.text.push('\n');
        if !limits.keeps_end && page.text.len() > limits.max_bytes && page.shown_lines > 0 {
            page.text.truncate(before);
            self.full = true;
            return;
        }
        page.shown_lines += 1;
        if left_out > 0 {
            page.last_cut_line = number;
        }
        page.has_crlf |= crlf;
        // Dropping lines in batches keeps the time linear.
        if limits.keeps_end && page.text.len() / 2 > limits.max_bytes {
            page.drop_first_lines(*limits);
        }
        self.full = number >= limits.last_line
            || (!limits.keeps_end && page.shown_lines >= limits.max_lines);
    }
}
