//! Waits for a pattern in output that arrives in pieces.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use regex::bytes::{Regex, RegexBuilder};
use tokio::sync::oneshot;
use tool_core::ToolError;

use super::stream::Source;

/// How far a match can reach back into earlier pieces.
const OVERLAP: usize = 4096;

pub(crate) fn compile(pattern: &str) -> Result<Regex, ToolError> {
    let mut builder = RegexBuilder::new(pattern);
    builder.multi_line(true).crlf(true).size_limit(1 << 20).build().map_err(|error| {
        let message = format!(
            "`until` is not a usable regular expression. To match a sign such as `(` or `?` \
             itself, put a backslash before it. No input was sent.\n{error}"
        );
        ToolError::new(ToolError::INVALID_INPUT, message)
    })
}

/// The most recent bytes of one stream.
#[derive(Clone, Default)]
struct Window {
    bytes: Vec<u8>,
    /// 1 once the start is cut off. The first byte then only tells `^` and `\b` what came before.
    start: usize,
}

impl Window {
    fn matches_with(&mut self, piece: &[u8], pattern: &Regex) -> bool {
        self.bytes.extend(piece);
        let is_match = !piece.is_empty() && pattern.is_match_at(&self.bytes, self.start);
        if self.bytes.len() > OVERLAP {
            self.bytes.drain(..self.bytes.len() - OVERLAP);
            self.start = 1;
        }
        is_match
    }
}

/// The half of a pattern search that receives the output.
pub(super) struct Search {
    pattern: Regex,
    windows: [Window; 2],
    found: Option<oneshot::Sender<()>>,
}

/// The half of a pattern search that is notified of a match.
pub(crate) struct Match {
    pattern: Regex,
    found: oneshot::Receiver<()>,
    /// Unread output that is only in a file by now.
    backlog: Option<(PathBuf, Range<u64>)>,
}

impl Search {
    pub(super) fn new(pattern: Regex, backlog: Option<(PathBuf, Range<u64>)>) -> (Self, Match) {
        let (sender, found) = oneshot::channel();
        let search =
            Self { pattern: pattern.clone(), windows: Default::default(), found: Some(sender) };
        (search, Match { pattern, found, backlog })
    }

    /// Searches the next piece. Returns whether someone still waits for a match.
    pub(super) fn is_pending_after(&mut self, source: Source, piece: &[u8]) -> bool {
        let is_match = self.windows[source as usize].matches_with(piece, &self.pattern);
        self.update(is_match)
    }

    /// Text on the screen may still change, so it does not stay in the window.
    pub(super) fn is_pending_after_screen(&mut self, text: &str) -> bool {
        let mut window = self.windows[Source::Stdout as usize].clone();
        let is_match = window.matches_with(text.as_bytes(), &self.pattern);
        self.update(is_match)
    }

    fn update(&mut self, is_match: bool) -> bool {
        if let Some(found) = self.found.take_if(|_| is_match) {
            let _nobody_waits = found.send(());
        }
        self.found.as_ref().is_some_and(|found| !found.is_closed())
    }
}

impl Match {
    /// Whether the pattern is in the output that was cut before the wait began.
    pub(crate) async fn is_in_backlog(&mut self) -> bool {
        let Some((path, range)) = self.backlog.take() else { return false };
        let pattern = self.pattern.clone();
        let search = move || {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(range.start))?;
            let mut file = file.take(range.end.saturating_sub(range.start));
            let (mut window, mut piece) = (Window::default(), vec![0; 256 * 1024]);
            while let length @ 1.. = file.read(&mut piece)? {
                if window.matches_with(&piece[..length], &pattern) {
                    return Ok(true);
                }
            }
            io::Result::Ok(false)
        };
        matches!(tokio::task::spawn_blocking(search).await, Ok(Ok(true)))
    }

    /// Completes when the pattern appears outside the backlog.
    pub(crate) async fn shown(self) {
        if self.found.await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
