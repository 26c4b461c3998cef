//! A cursor over the lines of a patch.

use std::fmt::Display;

use tool_core::ToolError;

use crate::fs::error::{error, excerpt};

#[derive(Clone)]
pub(super) struct Reader<'a> {
    rest: &'a str,
    taken: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(patch: &'a str) -> Self {
        Self { rest: patch, taken: 0 }
    }

    /// The next line, with its ending.
    pub(super) fn peek(&self) -> Option<&'a str> {
        self.rest.split_inclusive('\n').next()
    }

    /// Takes the next line if it starts with `prefix`, and returns the rest of it without its ending.
    pub(super) fn take_after(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.peek()?.strip_prefix(prefix)?;
        self.next();
        Some(rest.trim_end_matches(['\r', '\n']))
    }

    /// An error about the next line.
    pub(super) fn error(&self, problem: impl Display) -> ToolError {
        let line = excerpt(self.peek().unwrap_or_default().trim_end());
        error!(
            INVALID_INPUT,
            "Line {} of the patch, `{line}`: {problem}. Nothing was changed.",
            self.taken + 1
        )
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let line = self.peek()?;
        self.rest = &self.rest[line.len()..];
        self.taken += 1;
        Some(line)
    }
}
