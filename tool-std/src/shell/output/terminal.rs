//! A terminal's screen as a transcript: what scrolls off it, and what is new on it.

use std::sync::LazyLock;
use std::{iter, mem};

use regex::bytes::Regex;
use vt100::capture::{
    BasicFormattedCaptureRange, BasicFormattedCaptureState, RowContents, basic_formatted_to_plain,
};
use vt100::{Callbacks, Parser, Screen};

use crate::shell::platform::{TERMINAL_COLUMNS, TERMINAL_ROWS};

/// The end of a code that may repeat the last character 100 times or more.
static LONG_REPEAT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\[[^@-~]{3,}b").expect("it is valid"));

/// Splits a terminal's output into pieces that each take little time to draw.
pub(crate) fn pieces(mut bytes: &[u8], on_terminal: bool) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let repeat = on_terminal.then(|| LONG_REPEAT.find(bytes)).flatten();
        bytes.split_off(..repeat.map_or(bytes.len(), |it| it.end())).filter(|it| !it.is_empty())
    })
}

pub(super) struct Terminal {
    parser: Parser<Listener>,
    /// The text of the main screen that is in the transcript already.
    seen: String,
    /// The same for the screen of full-screen programs.
    seen_alternate: String,
}

#[derive(Default)]
struct Listener {
    scrolled_off: String,
    state: BasicFormattedCaptureState,
    answers: String,
}

impl Callbacks for Listener {
    fn on_scroll(&mut self, row: RowContents<'_>, alternate_screen: bool) {
        if !alternate_screen {
            let _infallible = row.write_formatted_basic(&mut self.scrolled_off, &mut self.state);
        }
    }

    /// Answers the queries that line editors block on: the cursor position and the device
    /// attributes.
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        match (prefix, parameters, action) {
            (None, [[6]], 'n') => {
                let (row, column) = screen.cursor_position();
                self.answers.extend([format!("\x1b[{};{}R", row + 1, column + 1)]);
            }
            (None, [] | [[0]], 'c') => self.answers.push_str("\x1b[?1;2c"),
            _ => {}
        }
    }
}

impl Terminal {
    pub(super) fn new() -> Self {
        let parser =
            Parser::new_with_callbacks(TERMINAL_ROWS, TERMINAL_COLUMNS, 0, Listener::default());
        Self { parser, seen: String::new(), seen_alternate: String::new() }
    }

    /// Draws `bytes`. Returns the new text that has left the screen, and the terminal's answers.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> (String, Vec<u8>) {
        self.parser.process(bytes);
        let listener = self.parser.callbacks_mut();
        let answers = mem::take(&mut listener.answers).into_bytes();
        let text: String =
            basic_formatted_to_plain(&mem::take(&mut listener.scrolled_off)).collect();
        let new_text = changes(&self.seen, &text);
        self.seen = self.seen.strip_prefix(&text).unwrap_or_default().to_owned();
        (new_text, answers)
    }

    /// The text on the screen that is not in the transcript yet.
    pub(super) fn new_text(&self) -> String {
        let screen = self.parser.screen();
        if !screen.alternate_screen() {
            return changes(&self.seen, &self.main_screen());
        }
        // A full-screen program draws anywhere, so only its whole screen makes sense.
        let page = screen.contents();
        if page == self.seen_alternate { String::new() } else { format!("\n{page}\n") }
    }

    /// Returns the new text, which then counts as part of the transcript.
    pub(super) fn take_new_text(&mut self) -> String {
        let (new_text, screen) = (self.new_text(), self.parser.screen());
        if screen.alternate_screen() {
            self.seen_alternate = screen.contents();
        } else {
            (self.seen, self.seen_alternate) = (self.main_screen(), String::new());
        }
        new_text
    }

    /// The text that follows what has scrolled off, down to the cursor or the last row in use.
    fn main_screen(&self) -> String {
        let (screen, mut formatted) = (self.parser.screen(), String::new());
        let mut state = self.parser.callbacks().state.clone();
        let _infallible = screen.write_contents_formatted_basic(
            &mut formatted,
            BasicFormattedCaptureRange::Full(&mut state),
        );
        let mut text: String = basic_formatted_to_plain(&formatted).collect();
        let rows_below =
            usize::from(TERMINAL_ROWS.get().saturating_sub(screen.cursor_position().0 + 1));
        text.truncate(text.trim_end_matches('\n').len().max(text.len().saturating_sub(rows_below)));
        text
    }
}

/// What `text` adds to `seen`. A line that was overwritten comes again, with the lines after it.
fn changes(seen: &str, text: &str) -> String {
    let differs = text.char_indices().zip(seen.chars()).find(|((_, new), old)| new != old);
    match differs {
        None => text.strip_prefix(seen).unwrap_or_default().to_owned(),
        Some(((index, _), _)) => {
            let line_start = text[..index].rfind('\n').map_or(0, |newline| newline + 1);
            format!("\n{}", &text[line_start..])
        }
    }
}
