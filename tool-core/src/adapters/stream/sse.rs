//! Splits a body into server-sent events.

#[derive(Default)]
pub(super) struct EventSplitter {
    /// The line that has not ended yet.
    line: Vec<u8>,
    /// The data of the event that has not ended yet.
    data: Vec<u8>,
    /// The lines that are no part of an event, such as those of a reply that was not streamed.
    other_lines: Vec<u8>,
    follows_cr: bool,
}

/// What is left when the body has ended.
pub(super) struct Remainder {
    /// The data of a last event that was not ended.
    pub last_event: Vec<u8>,
    pub other_lines: Vec<u8>,
    /// Whether the body stops within one of those lines.
    pub ends_in_other_line: bool,
}

impl EventSplitter {
    /// Gives `on_event` the data of each event that `bytes` complete.
    pub fn push<E>(
        &mut self,
        bytes: &[u8],
        mut on_event: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
        for piece in bytes.split_inclusive(is_line_end) {
            let ends_crlf = self.follows_cr && piece == b"\n";
            self.follows_cr = piece.ends_with(b"\r");
            match piece.split_last() {
                _ if ends_crlf => {}
                Some((last, rest)) if is_line_end(last) => {
                    self.line.extend_from_slice(rest);
                    if self.line.is_empty() {
                        on_event(&self.data)?;
                        self.data.clear();
                    }
                    self.end_line();
                }
                _ => self.line.extend_from_slice(piece),
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Remainder {
        let before = self.other_lines.len();
        self.end_line();
        Remainder {
            ends_in_other_line: self.other_lines.len() > before,
            last_event: self.data,
            other_lines: self.other_lines,
        }
    }

    pub fn size(&self) -> usize {
        self.line.len() + self.data.len() + self.other_lines.len()
    }

    fn end_line(&mut self) {
        const UNUSED_FIELDS: [&[u8]; 4] = [b":", b"event:", b"id:", b"retry:"];
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend(data.iter().chain(b"\n"));
        } else if !line.is_empty() && !UNUSED_FIELDS.iter().any(|field| line.starts_with(field)) {
            self.other_lines.extend_from_slice(line);
            self.other_lines.push(b'\n');
        }
        self.line.clear();
    }
}
