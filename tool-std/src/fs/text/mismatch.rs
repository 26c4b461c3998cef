//! Why a search found no unique match, and the error for a model.

use std::fmt::Display;

use tool_core::ToolError;

use super::nearest::describe_nearest;
use crate::fs::error::error;

const MAX_LISTED: usize = 20;

pub(in crate::fs) enum Mismatch {
    /// The text that was looked for.
    Missing(Vec<u8>),
    /// The text is at this line, but no one change of indentation fits.
    Indentation { wanted: Vec<u8>, line: usize },
    Ambiguous {
        count: usize,
        /// The line and column of the first ones.
        places: Vec<(usize, usize)>,
    },
    /// In a file that is not Unicode, the match in this line follows a byte that is not ASCII.
    InsideCharacter { line: usize },
    /// A hunk's lines are at this line, where the rule does not let it apply.
    Misplaced { line: usize, rule: &'static str },
    /// A chunk's `@@` line is nowhere in the file.
    NoAnchor(Vec<u8>),
    /// A hunk has neither old lines nor a line number that can be right.
    NoContext,
}

impl Mismatch {
    /// Several matches. `locate` gives the line and column of one, and is asked in their order.
    pub(in crate::fs) fn several<T>(
        mut all: impl Iterator<Item = T>,
        locate: impl FnMut(T) -> (usize, usize),
    ) -> Self {
        let places: Vec<_> = all.by_ref().take(MAX_LISTED).map(locate).collect();
        Self::Ambiguous { count: places.len() + all.count(), places }
    }

    /// `place` says which file and which edit or hunk; `text` is what was searched.
    pub(in crate::fs) fn into_error(self, place: impl Display, text: &[u8]) -> ToolError {
        const MISSING: &str = "Search string not found in file content";
        match self {
            Self::Missing(wanted) => error!(
                NO_MATCH,
                "{MISSING} ({place}). Nothing was changed. {}",
                describe_nearest(text, &wanted, None)
            ),
            Self::Indentation { wanted, line } => error!(
                NO_MATCH,
                "{MISSING} ({place}). Nothing was changed. The indentation differs, and no one change of it fits both the old and \
                 the new text. {}",
                describe_nearest(text, &wanted, Some(line - 1))
            ),
            Self::Misplaced { line, rule } => error!(
                NO_MATCH,
                "{MISSING} ({place}). Nothing was changed. It is at line {line}, but {rule}."
            ),
            Self::NoAnchor(anchor) => error!(
                NO_MATCH,
                "{MISSING} ({place}). Nothing was changed. The text after `@@` must be a line of the file, or be left out. {}",
                describe_nearest(text, &anchor, None)
            ),
            Self::NoContext => error!(
                NO_MATCH,
                "Nothing shows where the new lines go ({place}). Nothing was changed. Add the lines around them as context."
            ),
            Self::InsideCharacter { line } => error!(
                NOT_TEXT,
                "The file is not Unicode, and the match in line {line} ({place}) follows a non-ASCII byte, so it may be the second \
                 half of a character. Nothing was changed. Start `old_string` elsewhere, or convert the file to UTF-8 first."
            ),
            Self::Ambiguous { count, places } => {
                let more = if count > places.len() { ", …" } else { "" };
                let lines: Vec<_> = places.chunk_by(|a, b| a.0 == b.0).map(one_line).collect();
                let lines = lines.join(", ");
                error!(
                    AMBIGUOUS_MATCH,
                    "Search string found {count} times. Please provide more context to ensure unique match. It is at lines \
                     {lines}{more} ({place}). Nothing was changed."
                )
            }
        }
    }
}

/// The number of a line, with the columns if it has several matches.
fn one_line(places: &[(usize, usize)]) -> String {
    let (line, _) = places[0];
    if places.len() == 1 {
        return line.to_string();
    }
    let columns: Vec<_> = places.iter().map(|(_, column)| column.to_string()).collect();
    format!("{line} (columns {})", columns.join(", "))
}
