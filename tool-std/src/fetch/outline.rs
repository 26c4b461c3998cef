//! A long document's headings and their offsets, in few bytes.

use std::fmt::Write;

use super::document::{DEEPEST_HEADING, Document};

const MAX_BYTES: usize = 3000;
/// The most bytes that a line of the outline takes, apart from the title.
const LINE_BYTES: usize = 18;

impl Document {
    /// Lists the top heading levels that fit. If even the first level with several headings is too
    /// long, lists a sample of it.
    pub(super) fn outline(&self) -> Option<String> {
        let down_to = |level| {
            self.sections
                .iter()
                .filter(move |section| section.level <= level && !section.title.is_empty())
        };
        let bytes = |level| down_to(level).map(|section| section.title.len() + LINE_BYTES).sum();
        let least = (1..=DEEPEST_HEADING).find(|&level| down_to(level).count() > 2)?;
        let level = (least..=DEEPEST_HEADING + 1).rfind(|&level| bytes(level) <= MAX_BYTES);
        let (level, all) = (level.unwrap_or(least), down_to(usize::MAX).count());

        let (mut lines, mut shown, mut offset, mut counted) = (String::new(), 0, 0, 0);
        for section in down_to(level).step_by(usize::div_ceil(bytes(level), MAX_BYTES)) {
            if lines.len() + section.title.len() + LINE_BYTES > MAX_BYTES {
                break;
            }
            offset += self.text[counted..section.start].chars().count();
            (counted, shown) = (section.start, shown + 1);
            let marks = "#".repeat(section.level);
            let _infallible = write!(lines, "\n{offset} {marks} {}", section.title);
        }
        let part = if shown < all { format!(" ({shown} of {all})") } else { String::new() };
        Some(format!("Outline: headings{part}, each after its offset.{lines}"))
    }
}
