//! What a script logs.

use std::sync::{Arc, Mutex};

use crate::adapters::lock::lock;

/// Clones share the lines: one thread reads them from the engine, and another reports them.
#[derive(Clone)]
pub(super) struct Log(Arc<Mutex<Lines>>);

struct Lines {
    text: String,
    max_bytes: usize,
    dropped_bytes: usize,
}

impl Log {
    pub fn new(max_bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(Lines { text: String::new(), max_bytes, dropped_bytes: 0 })))
    }

    pub fn write(&self, line: &str) {
        let mut lines = lock(&self.0);
        for piece in [line, "\n"] {
            let room = if lines.dropped_bytes > 0 { 0 } else { lines.max_bytes - lines.text.len() };
            let (kept, dropped) = piece.split_at(piece.floor_char_boundary(room));
            lines.text.push_str(kept);
            lines.dropped_bytes = lines.dropped_bytes.saturating_add(dropped.len());
        }
    }

    /// The lines so far, or `None` if there are none.
    pub fn text(&self) -> Option<String> {
        let lines = lock(&self.0);
        match lines.dropped_bytes {
            0 => lines.text.strip_suffix('\n').map(str::to_owned),
            bytes => {
                Some(format!("{}\n[… {bytes} more bytes were logged; log less …]", lines.text))
            }
        }
    }
}
