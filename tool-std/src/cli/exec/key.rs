//! The API key, which must never be shown.

/// A shorter key is a stand-in for a local server, and hiding it would garble ordinary words.
const SHORTEST_SECRET: usize = 4;

/// The key; empty if there is none. It has no `Debug` or `Display`.
#[derive(Clone, Default)]
pub struct Key(String);

impl Key {
    pub fn new(text: &str) -> Self {
        Self(text.trim().into())
    }

    pub fn expose(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|key| !key.is_empty())
    }

    pub fn hide_in(&self, text: &str) -> String {
        if self.0.len() < SHORTEST_SECRET { text.into() } else { text.replace(&self.0, "[key]") }
    }
}
