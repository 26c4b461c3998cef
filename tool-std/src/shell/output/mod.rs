//! What a command has written: the part that nobody has read yet, and the file that holds it all.

mod kept;
mod pattern;
mod stream;
mod terminal;

use std::sync::Weak;

use regex::bytes::Regex;

use self::kept::KeptOutput;
pub(super) use self::kept::{KeptFile, OutputFolder};
use self::pattern::Search;
pub(super) use self::pattern::{Match, compile};
pub(super) use self::stream::Source;
use self::stream::Stream;
use self::terminal::Terminal;
pub(super) use self::terminal::pieces;
use crate::result_limit::ResultLimit;

/// Each stream has a right to half of `room`, and gets what the other does not need.
fn share(room: usize, [stdout, stderr]: [usize; 2]) -> [usize; 2] {
    [room - stderr.min(room / 2), room - stdout.min(room / 2)]
}

/// What a command wrote between two reports.
pub(super) struct Excerpt {
    pub(super) stdout: String,
    pub(super) stderr: String,
    pub(super) is_cut: bool,
    /// The file that has all of the output, once that is more than a result shows.
    pub(super) kept: Option<KeptFile>,
    max_lines: usize,
}

impl Excerpt {
    /// Both streams without their middle lines, if they have more than a result's text may.
    pub(super) fn with_fewer_lines(&self) -> Option<[String; 2]> {
        let [stdout, stderr] =
            [&self.stdout, &self.stderr].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let [stdout_room, stderr_room] = share(self.max_lines, [stdout.len(), stderr.len()]);
        let ends = |lines: &[&str], room: usize| {
            if lines.len() <= room {
                return lines.concat();
            }
            let (head, tail) = (&lines[..room / 2], &lines[lines.len() - room / 2..]);
            format!("{}[Lines are left out here.]\n{}", head.concat(), tail.concat())
        };
        (stdout.len() > stdout_room || stderr.len() > stderr_room)
            .then(|| [ends(&stdout, stdout_room), ends(&stderr, stderr_room)])
    }
}

pub(super) struct Capture {
    room: ResultLimit,
    streams: [Stream; 2],
    /// How many bytes arrived since the last report.
    unread: u64,
    terminal: Option<Box<Terminal>>,
    kept: KeptOutput,
    searches: Vec<Search>,
}

impl Capture {
    pub(super) fn new(folder: Weak<OutputFolder>, on_terminal: bool, room: ResultLimit) -> Self {
        Self {
            room,
            streams: Default::default(),
            unread: 0,
            terminal: on_terminal.then(|| Box::new(Terminal::new())),
            kept: KeptOutput::new(folder, room),
            searches: Vec::new(),
        }
    }

    /// Records what the command wrote. Returns the terminal's replies to any queries in it.
    pub(super) fn push(&mut self, source: Source, bytes: &[u8]) -> Vec<u8> {
        let Some(terminal) = &mut self.terminal else {
            self.record(source, bytes);
            return Vec::new();
        };
        let (scrolled_off, answers) = terminal.feed(bytes);
        self.record(source, scrolled_off.as_bytes());
        self.search_screen();
        answers
    }

    fn record(&mut self, source: Source, bytes: &[u8]) {
        self.kept.write(source, bytes);
        self.searches.retain_mut(|search| search.is_pending_after(source, bytes));
        self.streams[source as usize].push(bytes);
        self.unread += bytes.len() as u64;
        if self.is_cut() {
            self.streams.iter_mut().for_each(|stream| stream.condense(self.room.bytes));
        }
    }

    fn is_cut(&self) -> bool {
        self.unread > self.room.bytes as u64
    }

    fn record_screen(&mut self) {
        if let Some(new_text) = self.terminal.as_mut().map(|terminal| terminal.take_new_text()) {
            self.record(Source::Stdout, new_text.as_bytes());
        }
    }

    fn search_screen(&mut self) {
        if let Some(terminal) = self.terminal.as_ref().filter(|_| !self.searches.is_empty()) {
            let new_text = terminal.new_text();
            self.searches.retain_mut(|search| search.is_pending_after_screen(&new_text));
        }
    }

    /// Searches future output for `pattern`.
    pub(super) fn search_ahead(&mut self, pattern: Regex) -> Match {
        self.record_screen();
        let (search, found) = Search::new(pattern, None);
        self.searches.push(search);
        found
    }

    /// Searches unread and future output for `pattern`.
    pub(super) fn search_unread(&mut self, pattern: Regex) -> Match {
        self.kept.flush();
        let backlog = self.kept.last(self.unread).filter(|_| self.is_cut());
        let (mut search, found) = Search::new(pattern, backlog);
        let is_missing =
            |source| search.is_pending_after(source, &self.streams[source as usize].held());
        if [Source::Stdout, Source::Stderr].into_iter().all(is_missing) {
            self.searches.push(search);
            self.search_screen();
        }
        found
    }

    /// Records that nothing more will come.
    pub(super) fn finish(&mut self) {
        self.record_screen();
        self.terminal = None;
        self.kept.close();
    }

    /// Takes what is unread. If more may come, an incomplete UTF-8 character is held back.
    pub(super) fn take(&mut self, more_may_come: bool) -> Excerpt {
        self.record_screen();
        self.kept.flush();
        let is_cut = self.is_cut();
        self.unread = 0;
        let [stdout, stderr] = self.streams.each_mut().map(|stream| stream.take(more_may_come));
        let [stdout_room, stderr_room] = share(self.room.bytes, [stdout.len(), stderr.len()]);
        Excerpt {
            stdout: stdout.into_text(stdout_room),
            stderr: stderr.into_text(stderr_room),
            is_cut,
            kept: self.kept.file(),
            max_lines: self.room.lines,
        }
    }
}
