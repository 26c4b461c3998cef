//! One stream of output in bounded memory: its head and its tail.

use std::collections::VecDeque;
use std::mem;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// An unfinished line that is longer than this is not treated as a progress bar.
const LONGEST_FRAME: usize = 4096;

/// A carriage return, with the escape codes around it that erase the line.
static CARRIAGE_RETURN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(\x1b\[[012]?K)*((\r|\x1b\[[01]?G)(\x1b\[[012]?K)*)+").expect("it is valid")
});

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Stdout,
    Stderr,
}

#[derive(Default)]
pub(super) struct Stream {
    head: Vec<u8>,
    dropped: u64,
    tail: VecDeque<u8>,
    /// What follows the tail, still as it was written.
    recent: Vec<u8>,
}

/// The start and the end of a stream, between which `dropped` bytes are missing.
pub(super) struct HeadAndTail {
    bytes: Vec<u8>,
    dropped: u64,
}

impl Stream {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.recent.extend(bytes);
    }

    /// Frees memory: drops the progress-bar frames that later ones overwrite, and then the middle.
    pub(super) fn condense(&mut self, room: usize) {
        let mut bytes = mem::take(&mut self.recent);
        if bytes.contains(&b'\r') || bytes.contains(&0x1b) {
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            bytes = lines.map(last_frame).collect::<Vec<_>>().concat();
        }
        let unfinished = bytes.iter().rev().take_while(|&&byte| byte != b'\n').count();
        if unfinished <= LONGEST_FRAME {
            self.recent = bytes.split_off(bytes.len() - unfinished);
        }
        self.keep_ends(&bytes, room);
    }

    fn keep_ends(&mut self, bytes: &[u8], room: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(room / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(room / 2);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    pub(super) fn held(&self) -> Vec<u8> {
        let (front, back) = self.tail.as_slices();
        [&self.head, front, back, &self.recent].concat()
    }

    pub(super) fn take(&mut self, more_may_come: bool) -> HeadAndTail {
        let (mut bytes, dropped) = (self.held(), self.dropped);
        *self = Self::default();
        if more_may_come {
            self.recent = bytes.split_off(whole_characters(&bytes));
        }
        HeadAndTail { bytes, dropped }
    }
}

impl HeadAndTail {
    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn into_text(self, room: usize) -> String {
        let Self { bytes, dropped } = self;
        if dropped == 0 && bytes.len() <= room {
            return String::from_utf8_lossy(&bytes).into_owned();
        }
        let (head, rest) = bytes.split_at(room / 2);
        let head = &head[..whole_characters(head)];
        let tail = &rest[rest.len().saturating_sub(room / 2)..];
        let tail = &tail[tail.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count()..];
        let left_out = dropped + (bytes.len() - head.len() - tail.len()) as u64;
        let (head, tail) = (String::from_utf8_lossy(head), String::from_utf8_lossy(tail));
        format!("{head}\n[{left_out} bytes left out.]\n{tail}")
    }
}

/// The part of `line` that is written last. A return at its end, as in CRLF, overwrites nothing.
fn last_frame(line: &[u8]) -> &[u8] {
    let frames = CARRIAGE_RETURN.find_iter(line).map(|rewind| &line[rewind.end()..]);
    frames.filter(|frame| !matches!(frame, [] | [b'\n'])).last().unwrap_or(line)
}

/// The length of `bytes` without an unfinished character at the end.
fn whole_characters(bytes: &[u8]) -> usize {
    bytes.len() - bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len())
}
