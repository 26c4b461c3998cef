//! What both formats parse into.

use crate::fs::text::{Line, Op};

/// What a patch does to one file.
pub(crate) struct Section<'a> {
    pub(crate) path: String,
    pub(crate) action: Action,
    pub(crate) hunks: Vec<Hunk<'a>>,
    /// The mode that git gives, if the patch sets one or is about a link.
    pub(crate) mode: Option<Mode>,
    pub(crate) by_git: bool,
}

pub(crate) enum Action {
    Add,
    Update,
    /// With `checked`, the hunks must remove the file's whole content.
    Delete {
        checked: bool,
    },
    MoveTo(String),
    CopyTo(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Plain,
    Executable,
    Link,
}

pub(crate) struct Hunk<'a> {
    pub(crate) lines: Vec<Line<'a>>,
    pub(super) place: Place<'a>,
    pub(super) at_end_of_file: bool,
    /// How many of the last lines were empty in the patch, and may only be spacing.
    pub(super) empty_tail: usize,
    /// Its line endings are known to be the file's own, because git wrote it.
    pub(super) verbatim: bool,
}

pub(super) enum Place<'a> {
    /// At this line index, or else in the only place where it fits.
    Stated(Option<usize>),
    /// After the hunk before, and after each of the `anchors` in turn: at the line index `stated`
    /// if it fits there, or else in the first place.
    After { anchors: Vec<&'a str>, stated: Option<usize> },
}

impl<'a> Hunk<'a> {
    pub(super) fn new(place: Place<'a>) -> Self {
        Self { lines: Vec::new(), place, at_end_of_file: false, empty_tail: 0, verbatim: false }
    }

    /// Adds a line of the patch, and returns false if it cannot be part of a hunk.
    pub(super) fn push(&mut self, line: &'a str) -> bool {
        let (op, text) = match line.as_bytes() {
            [b' ', text @ ..] => (Op::Keep, text),
            [b'-', text @ ..] => (Op::Remove, text),
            [b'+', text @ ..] => (Op::Add, text),
            empty @ (b"\n" | b"\r\n") => (Op::Keep, empty),
            _ => return false,
        };
        self.empty_tail = if text.len() == line.len() { self.empty_tail + 1 } else { 0 };
        self.lines.push(Line { op, text });
        true
    }

    pub(super) fn without_empty_tail(&self) -> &[Line<'a>] {
        &self.lines[..self.lines.len() - self.empty_tail]
    }

    /// In a new file, an empty line can only be one that lacks its `+`.
    pub(super) fn add_empty_lines(&mut self) {
        self.drop_empty_tail();
        for line in self
            .lines
            .iter_mut()
            .filter(|line| line.op == Op::Keep && line.text.trim_ascii().is_empty())
        {
            line.op = Op::Add;
        }
    }

    pub(super) fn drop_empty_tail(&mut self) {
        self.lines.truncate(self.lines.len() - self.empty_tail);
        self.empty_tail = 0;
    }

    /// Whether it could be the whole of a new file.
    pub(crate) fn starts_from_nothing(&self) -> bool {
        matches!(self.place, Place::Stated(Some(0)))
            && self.lines.iter().all(|line| line.op == Op::Add)
    }
}

/// The lines of the old side (without `Op::Add`) or of the new (without `Op::Remove`).
pub(super) fn side<'a>(script: &'a [Line<'a>], without: Op) -> impl Iterator<Item = &'a [u8]> {
    script.iter().filter(move |line| line.op != without).map(|line| line.text)
}
