//! How much one result shows.

/// The most text in a page, a diff or a command's output. Footers and notes are not counted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResultLimit {
    pub(crate) bytes: usize,
    pub(crate) lines: usize,
}

impl Default for ResultLimit {
    /// Gemini CLI cuts a result at 40,000 characters, and opencode at 2,000 lines. This leaves room
    /// for an outline and a footer.
    fn default() -> Self {
        Self { bytes: 32 << 10, lines: 1800 }
    }
}
