//! Shows the part of an overlong line that matters.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use super::lines::{content, count_chars};

/// A diff shows a line up to this size whole.
const MAX_LINE_BYTES: usize = 2000;
/// What is shown on each side of a change.
const MARGIN_BYTES: usize = 60;
/// What is shown of the start, and of the end, of a long change.
const CHANGE_BYTES: usize = 150;

/// The part of `line` between what it shares with the start of `first` and with the end of `last`.
pub(super) fn changed_part(line: &[u8], first: &[u8], last: &[u8]) -> Range<usize> {
    let start = iter::zip(line, first).take_while(|(a, b)| a == b).count();
    let same_end = iter::zip(line[start..].iter().rev(), last.iter().rev());
    start..line.len() - same_end.take_while(|(a, b)| a == b).count()
}

/// `line` with its ending. An overlong one is cut down to the two ends of `part`.
pub(super) fn window(line: &[u8], part: impl FnOnce() -> Range<usize>) -> Cow<'_, [u8]> {
    if line.len() <= MAX_LINE_BYTES {
        return line.into();
    }
    let (part, text) = (part(), content(line));
    let boundary = |at: usize| {
        let is_inside_char = |at: &usize| text.get(*at).is_some_and(|byte| byte & 0xC0 == 0x80);
        (at + (at..at + 3).take_while(is_inside_char).count()).min(text.len())
    };
    let (start, end) = (part.start.saturating_sub(MARGIN_BYTES), part.end + MARGIN_BYTES);
    let shown = if part.len() > 3 * CHANGE_BYTES {
        [start..part.start + CHANGE_BYTES, part.end - CHANGE_BYTES..end]
    } else {
        [start..end, end..end]
    };
    let (mut out, mut done) = (Vec::new(), 0);
    for range in shown.into_iter().chain(iter::once(text.len()..text.len())) {
        let (start, end) = (boundary(range.start), boundary(range.end));
        if start > done {
            out.extend(format!("[… {} characters]", count_chars(&text[done..start])).bytes());
        }
        out.extend_from_slice(&text[start..end]);
        done = end;
    }
    out.extend_from_slice(&line[text.len()..]);
    out.into()
}
