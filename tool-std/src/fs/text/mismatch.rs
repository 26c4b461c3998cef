//! Why a search found no single place, worded for a model.

use std::fmt::Display;

use tool_core::ToolError;

use super::nearest::describe_nearest;
use crate::fs::error::error;

const MAX_LINES_LISTED: usize = 20;

pub(in crate::fs) enum Mismatch {
    /// The text that was looked for.
    Missing(Vec<u8>),
    /// The text is at this line, but no one change of indentation fits.
    Indentation {
        wanted: Vec<u8>,
        line: usize,
    },
    Ambiguous {
        count: usize,
        lines: Vec<usize>,
    },
    /// A hunk's lines are at this line, where the rule does not let it apply.
    Misplaced {
        line: usize,
        rule: &'static str,
    },
    /// A chunk's `@@` line is nowhere in the file.
    NoAnchor(Vec<u8>),
    /// A hunk has neither old lines nor a line number that can be right.
    NoContext,
}

impl Mismatch {
    /// Several matches, at these lines.
    pub(in crate::fs) fn at_lines(mut all: impl Iterator<Item = usize>) -> Self {
        let lines: Vec<_> = all.by_ref().take(MAX_LINES_LISTED).collect();
        Self::Ambiguous { count: lines.len() + all.count(), lines }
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
            Self::Ambiguous { count, lines } => {
                let more = if count > lines.len() { ", …" } else { "" };
                let lines = lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
                error!(
                    AMBIGUOUS_MATCH,
                    "Search string found {count} times. Please provide more context to ensure unique match. It is at lines \
                     {lines}{more} ({place}). Nothing was changed."
                )
            }
        }
    }
}
