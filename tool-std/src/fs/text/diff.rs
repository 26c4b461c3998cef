//! The lines in which two texts differ, in linear time.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::iter;
use std::ops::Range;

use encoding_rs::UTF_8;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::lines::{count_newlines, line_end, line_start, lines};
use super::sniff::{ends_lines_with_cr, replace};
use super::window::{changed_part, window};

/// How many lines are diffed at a time. The algorithm is not linear, so its input is bounded.
const WINDOW: usize = 1000;
const CONTEXT: usize = 3;

/// Whole lines of the old text, and those that take their place, as byte ranges.
pub(super) struct Difference {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

pub(super) fn differences<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = Difference> {
    let same_start = common_lines(old, new);
    let same_end = common_end(&old[same_start..], &new[same_start..]);
    let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);

    let (mut old_at, mut new_at) = (same_start, same_start);
    let mut found = VecDeque::new();
    iter::from_fn(move || {
        while found.is_empty() && (old_at < old.len() || new_at < new.len()) {
            let same = common_lines(&old[old_at..], &new[new_at..]);
            (old_at, new_at) = (old_at + same, new_at + same);
            let [old_lines, new_lines] = [&old[old_at..], &new[new_at..]]
                .map(|text| lines(text).take(WINDOW).collect::<Vec<_>>());
            let mut ops = capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
            // A difference at the window's edge may be due to the cut, so leave it to the next
            // window.
            ops.pop_if(|op| {
                op.tag() != DiffTag::Equal
                    && op.old_range().start.max(op.new_range().start) > WINDOW / 2
            });
            for op in ops {
                let bytes = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
                let old = old_at..old_at + bytes(&old_lines[op.old_range()]);
                let new = new_at..new_at + bytes(&new_lines[op.new_range()]);
                (old_at, new_at) = (old.end, new.end);
                if op.tag() != DiffTag::Equal {
                    found.push_back(Difference { old, new });
                }
            }
        }
        found.pop_front()
    })
}

/// The bytes of the whole lines that both texts start with.
fn common_lines(a: &[u8], b: &[u8]) -> usize {
    let blocks =
        iter::zip(a.chunks_exact(64), b.chunks_exact(64)).take_while(|(a, b)| a == b).count() * 64;
    line_start(
        a,
        blocks + iter::zip(&a[blocks..], &b[blocks..]).take_while(|(a, b)| a == b).count(),
    )
}

/// The bytes of the whole lines that both texts end with.
fn common_end(a: &[u8], b: &[u8]) -> usize {
    let blocks =
        iter::zip(a.rchunks_exact(64), b.rchunks_exact(64)).take_while(|(a, b)| a == b).count()
            * 64;
    let same = blocks
        + iter::zip(a[..a.len() - blocks].iter().rev(), b[..b.len() - blocks].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
    let starts_line =
        |text: &[u8]| text[..text.len() - same].last().is_none_or(|&before| before == b'\n');
    if starts_line(a) && starts_line(b) { same } else { a.len() - line_end(a, a.len() - same) }
}

/// A unified diff of the file `name`, cut with a notice after `max_bytes`.
///
/// Its lines are as `read_file` shows them. An overlong line is cut down to the part that changed.
pub(in crate::fs) fn unified_diff(name: &str, old: &[u8], new: &[u8], max_bytes: usize) -> String {
    let (mut old, mut new) = (Cow::Borrowed(old), Cow::Borrowed(new));
    if ends_lines_with_cr(&old, UTF_8) {
        replace(old.to_mut(), b'\r', b'\n');
        replace(new.to_mut(), b'\r', b'\n');
    }
    let (old, new) = (&*old, &*new);
    let mut out = Vec::new();
    let mut differences = differences(old, new).peekable();
    let (mut old_line, mut new_line, mut counted) = (0, 0, 0);
    while let Some(first) = differences.next_if(|_| out.len() <= max_bytes) {
        let start =
            (0..CONTEXT).fold(first.old.start, |at, _| line_start(old, at.saturating_sub(1)));
        let skipped = count_newlines(&old[counted..start]);
        (old_line, new_line) = (old_line + skipped, new_line + skipped);

        let mut hunk =
            Hunk { body: Vec::new(), old_lines: 0, new_lines: 0, room: max_bytes - out.len() };
        let (mut at, mut next) = (start, Some(first));
        while let Some(difference) = next {
            hunk.push(b' ', &old[at..difference.old.start], b"");
            at = difference.old.end;
            let (removed, added) = (&old[difference.old], &new[difference.new]);
            hunk.push(b'-', removed, added);
            hunk.push(b'+', added, removed);
            next = differences.next_if(|next| {
                hunk.body.len() <= hunk.room
                    && lines(&old[at..next.old.start]).nth(2 * CONTEXT).is_none()
            });
        }
        counted = (0..CONTEXT).fold(at, |at, _| line_end(old, at));
        hunk.push(b' ', &old[at..counted], b"");

        let range =
            |before: usize, count: usize| format!("{},{count}", before + usize::from(count > 0));
        out.extend(
            format!(
                "@@ -{} +{} @@\n",
                range(old_line, hunk.old_lines),
                range(new_line, hunk.new_lines)
            )
            .bytes(),
        );
        out.extend(hunk.body);
        (old_line, new_line) = (old_line + hunk.old_lines, new_line + hunk.new_lines);
    }

    if out.is_empty() {
        return String::new();
    }
    let notice = if out.len() > max_bytes {
        "\n[The diff is cut here. The whole change was made; read_file shows it.]"
    } else {
        ""
    };
    out.truncate(max_bytes);
    format!("--- a/{name}\n+++ b/{name}\n{}{notice}", String::from_utf8_lossy(&out))
}

struct Hunk {
    body: Vec<u8>,
    old_lines: usize,
    new_lines: usize,
    /// The body stops growing just past this size.
    room: usize,
}

impl Hunk {
    /// `other` is the other side of the change, which shows where an overlong line differs.
    fn push(&mut self, sign: u8, text: &[u8], other: &[u8]) {
        let (own, other): (Vec<_>, Vec<_>) = (lines(text).collect(), lines(other).collect());
        for (index, &line) in own.iter().enumerate() {
            self.old_lines += usize::from(sign != b'+');
            self.new_lines += usize::from(sign != b'-');
            if self.body.len() <= self.room {
                let line = window(line, || {
                    let from_end = (other.len() + index).checked_sub(own.len());
                    let [first, last] = [Some(index), from_end]
                        .map(|index| index.and_then(|index| other.get(index).copied()));
                    changed_part(line, first.unwrap_or_default(), last.unwrap_or_default())
                });
                self.body.push(sign);
                self.body.extend_from_slice(&line[..line.len().min(self.room)]);
                if !line.ends_with(b"\n") {
                    self.body.extend_from_slice(b"\n\\ No newline at end of file\n");
                }
            }
        }
    }
}
