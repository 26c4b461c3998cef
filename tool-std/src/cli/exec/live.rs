//! The model's words at a terminal, as they arrive.

/// What has been shown of one reply.
#[derive(Default)]
pub struct LiveText {
    /// The last word, which may go on and turn out to be the key.
    held_back: String,
    is_in_a_line: bool,
    pub has_text: bool,
    pub is_dim: bool,
}

impl LiveText {
    /// What can be shown, now that `more` has come.
    pub fn push(&mut self, more: &str) -> String {
        let settled = more
            .trim_end_matches(|character: char| character.is_ascii_graphic() || character == '\r');
        if settled.is_empty() {
            self.held_back.push_str(more);
            return String::new();
        }
        let ready = std::mem::replace(&mut self.held_back, more[settled.len()..].into()) + settled;
        self.is_in_a_line = !ready.ends_with('\n');
        ready
    }

    /// What is left to show, with the end of its line.
    pub fn flush(&mut self) -> String {
        let needs_line_end = std::mem::take(&mut self.is_in_a_line) || !self.held_back.is_empty();
        std::mem::take(&mut self.held_back) + if needs_line_end { "\n" } else { "" }
    }
}
