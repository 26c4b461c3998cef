//! Cuts a document into passages, none of which crosses a heading.

use std::iter;
use std::ops::Range;

use crate::fetch::document::{Document, Section};

const MAX_BYTES: usize = 1200;
/// How many of the headings above a passage are kept, nearest first.
const MAX_TITLES: usize = 3;

pub(super) struct Passage<'a> {
    pub(super) range: Range<usize>,
    /// The titles of the sections that it is in, the innermost first.
    pub(super) titles: Vec<&'a str>,
    /// Whether it starts with the first of those titles.
    pub(super) opens_section: bool,
}

/// The passages from the position `from` on.
pub(super) fn passages(document: &Document, from: usize) -> Vec<Passage<'_>> {
    let Document { text, sections, .. } = document;
    let starts = iter::once(None).chain(sections.iter().map(Some));
    let ends = sections.iter().map(|section| section.start).chain([text.len()]);
    let (mut open, mut passages) = (Vec::<&Section>::new(), Vec::new());
    for (section, end) in starts.zip(ends) {
        if let Some(section) = section {
            open.retain(|outer| outer.level < section.level);
            open.extend((!section.title.is_empty()).then_some(section));
        }
        let mut start = section.map_or(0, |section| section.start).max(from);
        while start < end {
            let range = start..start + first_passage(&text[start..end]);
            start = range.end;
            passages.push(Passage {
                titles: open
                    .iter()
                    .rev()
                    .take(MAX_TITLES)
                    .map(|open| open.title.as_str())
                    .collect(),
                opens_section: open.last().is_some_and(|open| open.start == range.start),
                range,
            });
        }
    }
    passages
}

/// The length of the first passage in `text`. It prefers to end at a paragraph, then at a line, and
/// then at a word.
fn first_passage(text: &str) -> usize {
    if text.len() <= MAX_BYTES {
        return text.len();
    }
    let most = &text[..text.floor_char_boundary(MAX_BYTES)];
    let ends = ["\n\n", "\r\n\r\n", "\n", ". ", " ", "。", ","]
        .into_iter()
        .filter_map(|gap| Some(most.rfind(gap)? + gap.len()));
    ends.into_iter().find(|&end| end > MAX_BYTES / 4).unwrap_or(most.len())
}
