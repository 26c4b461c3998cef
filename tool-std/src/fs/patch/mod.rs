//! Patches, as pure functions: two formats parse into one model, which applies to bytes.

mod apply;
mod envelope;
mod locate;
mod names;
mod reader;
mod unified;
mod view;
mod warnings;

use std::borrow::Cow;

pub(super) use self::apply::apply;
use self::reader::Reader;
use super::error::{Result, refuse};
use super::text::{Line, Op};

/// What a patch does to one file.
pub(super) struct Section<'a> {
    pub(super) path: String,
    pub(super) action: Action,
    pub(super) hunks: Vec<Hunk<'a>>,
    /// The mode that git gives, if the patch sets one or is about a link.
    pub(super) mode: Option<Mode>,
    pub(super) by_git: bool,
}

pub(super) enum Action {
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
pub(super) enum Mode {
    Plain,
    Executable,
    Link,
}

pub(super) struct Hunk<'a> {
    pub(super) lines: Vec<Line<'a>>,
    place: Place<'a>,
    at_end_of_file: bool,
    /// How many of the last lines were empty in the patch, and may only be spacing.
    empty_tail: usize,
    /// Its line endings are known to be the file's own, because git wrote it.
    verbatim: bool,
}

enum Place<'a> {
    /// At this line index, or else in the only place where it fits.
    Stated(Option<usize>),
    /// After the hunk before, and after each of the `anchors` in turn: at the line index `stated`
    /// if it fits there, or else in the first place.
    After { anchors: Vec<&'a str>, stated: Option<usize> },
}

impl<'a> Hunk<'a> {
    fn new(place: Place<'a>) -> Self {
        Self { lines: Vec::new(), place, at_end_of_file: false, empty_tail: 0, verbatim: false }
    }

    /// Adds a line of the patch, and returns false if it cannot be part of a hunk.
    fn push(&mut self, line: &'a str) -> bool {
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

    fn without_empty_tail(&self) -> &[Line<'a>] {
        &self.lines[..self.lines.len() - self.empty_tail]
    }

    /// In a new file, an empty line can only be one that lacks its `+`.
    fn add_empty_lines(&mut self) {
        self.drop_empty_tail();
        for line in self
            .lines
            .iter_mut()
            .filter(|line| line.op == Op::Keep && line.text.trim_ascii().is_empty())
        {
            line.op = Op::Add;
        }
    }

    fn drop_empty_tail(&mut self) {
        self.lines.truncate(self.lines.len() - self.empty_tail);
        self.empty_tail = 0;
    }

    /// Whether it could be the whole of a new file.
    pub(super) fn starts_from_nothing(&self) -> bool {
        matches!(self.place, Place::Stated(Some(0)))
            && self.lines.iter().all(|line| line.op == Op::Add)
    }
}

/// Undoes the damage that a patch can get in transit: a BOM, CRLF throughout, or a lost final
/// newline.
pub(super) fn normalize(patch: &str) -> Cow<'_, str> {
    let mut patch = Cow::Borrowed(patch.strip_prefix('\u{FEFF}').unwrap_or(patch));
    // In the diff of a CRLF file, the headers still end in LF alone.
    if patch.split_inclusive('\n').all(|line| line.ends_with("\r\n") || !line.ends_with('\n')) {
        patch = patch.replace("\r\n", "\n").into();
    }
    if !patch.ends_with('\n') {
        patch.to_mut().push('\n');
    }
    patch
}

/// Parses a patch that has been through [`normalize`].
pub(super) fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
    let is_envelope = patch.lines().find_map(|line| {
        envelope::is_marker(line).then_some(true).or(unified::opens(line).then_some(false))
    });
    let sections = if is_envelope == Some(true) && !envelope::only_wraps(patch) {
        envelope::parse(Reader::new(patch))?
    } else {
        unified::parse(Reader::new(patch))?
    };
    if sections.is_empty() {
        refuse!(
            INVALID_INPUT,
            "The patch names no file. Send a unified diff (`--- a/PATH`, `+++ b/PATH`, `@@` hunks), or sections such as \
             `*** Update File: PATH` between `*** Begin Patch` and `*** End Patch`."
        );
    }
    Ok(sections)
}
