//! The passages of a document that match a query, in a few kilobytes.

mod passages;
mod query;
mod rank;

use std::fmt::Write;

use tool_core::Context;

use self::passages::{Passage, passages};
use self::rank::{Ranking, rank};
use super::document::Document;

/// The size limit for the passages and their location lines.
const MAX_BYTES: usize = 3800;
/// The size limit for the list of further matches.
const MAX_FURTHER_BYTES: usize = 500;
/// How many passages are shown when the best match is at the start of a section.
const MAX_OPENING_PASSAGES: usize = 3;
/// A passage is left out if its score is below this fraction of the best score.
const MIN_SHARE: f64 = 0.4;

impl Document {
    /// Searches from the byte position `from` onward.
    pub(super) fn find(&self, query: &str, from: usize, cx: &Context) -> String {
        let passages = passages(self, from);
        let Ranking { mut scores, absent } = rank(&self.text, &passages, query, cx);
        let total = self.text.chars().count();
        let Some(&(_, best)) = scores.first() else {
            let after = if from > 0 { " after that offset" } else { "" };
            let miss = format!(
                "Nothing{after} matches `{query:.100}` in the page's {total} characters. Try other \
                 words, or leave out `find` to read the page."
            );
            let notes: Vec<_> = [miss].into_iter().chain(self.outline()).collect();
            return self.with_notes("", &notes);
        };
        scores.retain(|&(_, score)| score >= best * MIN_SHARE);

        let (mut text, mut shown) = (String::new(), Vec::new());
        for &(index, _) in &scores {
            if shown.contains(&index) {
                continue;
            }
            // The best match is often a heading or an introduction, with the answer just after it.
            let more = match (shown.is_empty(), passages[index].opens_section) {
                (true, true) => MAX_OPENING_PASSAGES - 1,
                (true, false) => 1,
                (false, _) => 0,
            };
            let following = passages[index + 1..].iter().take(more);
            let last = index + following.take_while(|next| !next.opens_section).count();
            let body = &self.text[passages[index].range.start..passages[last].range.end];
            let entry = format!("[{}]\n{}\n\n", self.place(&passages[index]), body.trim_end());
            if !shown.is_empty() && text.len() + entry.len() > MAX_BYTES {
                break;
            }
            text.push_str(&entry);
            shown.extend(index..=last);
        }

        let mut notes = Vec::new();
        if !absent.is_empty() {
            notes.push(format!("Not found: {:.100}.", absent.join(", ")));
        }
        let further = scores.iter().filter(|(index, _)| !shown.contains(index));
        notes.extend(
            self.further_matches(&further.map(|&(index, _)| &passages[index]).collect::<Vec<_>>()),
        );
        notes.push(format!(
            "Best match first. To read on from a place, give its `offset` without `find`. The page \
             has {total} characters."
        ));
        self.with_notes(text.trim_end(), &notes)
    }

    fn place(&self, passage: &Passage<'_>) -> String {
        let titles: Vec<_> = passage.titles.iter().rev().copied().collect();
        let under = if titles.is_empty() { "" } else { ": " };
        format!("Offset {}{under}{}", self.offset_of(passage.range.start), titles.join(" > "))
    }

    fn further_matches(&self, passages: &[&Passage<'_>]) -> Option<String> {
        let mut note = format!("{} more matched, first at these offsets:", passages.len());
        for passage in passages {
            let title = passage.titles.first().unwrap_or(&"");
            let line = format!("{} {title:.60}", self.offset_of(passage.range.start));
            if note.len() + line.len() > MAX_FURTHER_BYTES {
                break;
            }
            let _infallible = write!(note, "\n{}", line.trim_end());
        }
        (!passages.is_empty()).then_some(note)
    }
}
