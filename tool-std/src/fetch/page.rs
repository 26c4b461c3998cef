//! One page of a document.

use tool_core::ToolError;

use super::document::Document;
use crate::result_limit::ResultLimit;

/// What a fragment points at is shown to the end of its section, and at least this far.
const MIN_SECTION_BYTES: usize = 1500;
/// How far before a heading an id still belongs to it.
const MAX_LEAD_BYTES: usize = 400;

impl ResultLimit {
    /// Whether a text takes more than one page.
    pub(super) fn is_exceeded_by(self, text: &str) -> bool {
        self.first_page(text).len() < text.len()
    }

    fn first_page(self, text: &str) -> &str {
        let page = &text[..text.floor_char_boundary(self.bytes)];
        &page[..page.split_inclusive('\n').take(self.lines).map(str::len).sum()]
    }
}

impl Document {
    pub(super) fn is_long(&self) -> bool {
        self.page_size.is_exceeded_by(&self.text)
    }

    /// The position that is `offset` characters in.
    pub(super) fn position_of(&self, offset: usize) -> Result<usize, ToolError> {
        let position = byte_offset(&self.text, offset);
        if offset > 0 && position == self.text.len() {
            let total = self.text.chars().count();
            let message =
                format!("The document has {total} characters. Give an `offset` below that.");
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        Ok(position)
    }

    /// The first page, or the part that `fragment` points at.
    pub(super) fn opening(&self, fragment: Option<&str>) -> String {
        // A browser's "link to highlight" adds the words after `:~:`.
        let fragment = fragment.and_then(|name| name.split(":~:").next());
        let fragment = fragment.filter(|name| !name.is_empty());
        if let Some(start) = fragment.and_then(|name| self.position_of_fragment(name)) {
            let end = self.is_long().then(|| self.end_of_section(start)).flatten();
            return self.part(start, end.unwrap_or(self.text.len()), Vec::new());
        }
        let missing = fragment
            .filter(|name| !name.eq_ignore_ascii_case("top"))
            .map(|name| format!("The page has no `#{name:.100}`, so this is its start."));
        let mut notes = Vec::from_iter(missing);
        if self.is_long() {
            notes.extend(self.outline());
            notes.push("To get only the passages on a subject, call again with `find`.".to_owned());
        }
        self.part(0, self.text.len(), notes)
    }

    /// The page that starts at the position `start`.
    pub(super) fn page(&self, start: usize) -> String {
        self.part(start, self.text.len(), Vec::new())
    }

    fn end_of_section(&self, start: usize) -> Option<usize> {
        let (before, after) =
            self.sections.split_at(self.sections.partition_point(|section| section.start <= start));
        // An id is often a line or two above its heading.
        let enclosing = before.last();
        let heading = enclosing
            .filter(|section| section.start == start)
            .or(after.first().filter(|next| next.start < start + MAX_LEAD_BYTES));
        let level = heading.or(enclosing).map_or(usize::MAX, |section| section.level);
        let next = after
            .iter()
            .find(|next| next.level <= level && next.start >= start + MIN_SECTION_BYTES)?;
        Some(next.start)
    }

    /// As much of the text from `start` to `end` as fits on a page, with a note on how to get the
    /// rest.
    fn part(&self, start: usize, end: usize, mut notes: Vec<String>) -> String {
        let page = self.page_size.first_page(&self.text[start..end]);
        let (offset, total) = (self.offset_of(start), self.text.chars().count());
        let end = offset + page.chars().count();
        let range = format!("Characters {offset} to {end} of {total}");
        if end < total {
            notes.push(format!("{range}. For more, call again with offset={end}."));
        } else if offset > 0 {
            notes.push(format!("{range}: the end."));
        } else if total == 0 && self.notes.is_empty() {
            notes.push("The response is empty.".to_owned());
        }
        self.with_notes(page, &notes)
    }

    /// `text`, and then the document's notes and `notes`, each in brackets.
    pub(super) fn with_notes(&self, text: &str, notes: &[String]) -> String {
        let notes = self.notes.iter().chain(notes).map(|note| format!("[{note}]"));
        let text = (!text.is_empty()).then(|| text.to_owned());
        text.into_iter().chain(notes).collect::<Vec<_>>().join("\n\n")
    }
}

fn byte_offset(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset)
}
