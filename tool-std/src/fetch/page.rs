//! One page of a document.

use tool_core::ToolError;

use super::content::Document;

const PAGE_CHARS: usize = 30_000;
/// Keeps a page of four-byte characters below the size at which a registry cuts text.
const PAGE_BYTES: usize = 96 * 1024;

impl Document {
    pub(super) fn has_more_pages(&self) -> bool {
        first_page(&self.text).len() < self.text.len()
    }

    /// The page that starts `offset` characters in, with the way to the next.
    pub(super) fn page(&self, offset: usize) -> Result<String, ToolError> {
        let total = self.text.chars().count();
        if offset > 0 && offset >= total {
            let message =
                format!("The document has {total} characters. Give an `offset` below that.");
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        let page = first_page(&self.text[byte_offset(&self.text, offset)..]);
        let end = offset + page.chars().count();
        let range = format!("Characters {offset} to {end} of {total}");
        let position = if end < total {
            Some(format!("{range}. For more, call again with offset={end}."))
        } else if offset > 0 {
            Some(format!("{range}: the end."))
        } else {
            (total == 0 && self.notes.is_empty()).then(|| "The response is empty.".to_owned())
        };
        let notes = self.notes.iter().chain(&position).map(|note| format!("[{note}]"));
        let page = (!page.is_empty()).then(|| page.to_owned());
        Ok(page.into_iter().chain(notes).collect::<Vec<_>>().join("\n\n"))
    }
}

fn first_page(text: &str) -> &str {
    &text[..text.floor_char_boundary(byte_offset(text, PAGE_CHARS).min(PAGE_BYTES))]
}

fn byte_offset(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset)
}
