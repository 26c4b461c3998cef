//! A command's output in bounded memory: the head and the tail of each stream.

use std::collections::VecDeque;
use std::mem;

/// The most bytes that one result shows, of both streams together.
const LIMIT: usize = 30 * 1024;

/// What a command has written and nobody has read yet.
#[derive(Default)]
pub(super) struct Capture {
    pub(super) stdout: Stream,
    pub(super) stderr: Stream,
}

impl Capture {
    /// Takes stdout and stderr as text. If more may come, half a character waits for its rest.
    pub(super) fn take(&mut self, more_may_come: bool) -> (String, String) {
        let (stdout, stderr) = (self.stdout.take(more_may_come), self.stderr.take(more_may_come));
        // Each stream has a right to half, and gets what the other does not need.
        let room_beside = |other: &Stream| LIMIT - other.held().min(LIMIT / 2);
        let (stdout_room, stderr_room) = (room_beside(&stderr), room_beside(&stdout));
        (stdout.into_text(stdout_room), stderr.into_text(stderr_room))
    }
}

#[derive(Default)]
pub(super) struct Stream {
    head: Vec<u8>,
    dropped: u64,
    tail: VecDeque<u8>,
}

impl Stream {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(LIMIT / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(LIMIT / 2);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    fn held(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// Leaves every byte that is held in `head`.
    fn take(&mut self, more_may_come: bool) -> Self {
        let mut taken = mem::take(self);
        taken.head.extend(mem::take(&mut taken.tail));
        if more_may_come {
            self.head = taken.head.split_off(whole_characters(&taken.head));
        }
        taken
    }

    fn into_text(self, room: usize) -> String {
        let bytes = self.head;
        if self.dropped == 0 && bytes.len() <= room {
            return String::from_utf8_lossy(&bytes).into_owned();
        }
        let (head, rest) = bytes.split_at(room / 2);
        let head = &head[..whole_characters(head)];
        let tail = &rest[rest.len().saturating_sub(room / 2)..];
        let tail = &tail[tail.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count()..];
        let left_out = self.dropped + (bytes.len() - head.len() - tail.len()) as u64;
        format!(
            "{}\n[{left_out} bytes left out. To see them, filter the output or write it to a file.]\n{}",
            String::from_utf8_lossy(head),
            String::from_utf8_lossy(tail),
        )
    }
}

/// The length of `bytes` without an unfinished character at the end.
fn whole_characters(bytes: &[u8]) -> usize {
    bytes.len() - bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len())
}
