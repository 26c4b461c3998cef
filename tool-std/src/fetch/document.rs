//! A response as text, with the headings and anchors that a model can jump to.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::markdown::{self, plain};
use crate::result_limit::ResultLimit;

/// Headings have levels 1 to this. The terms of a definition list get deeper levels.
pub(super) const DEEPEST_HEADING: usize = 6;
/// The most headings, and the most terms, that are indexed. This bounds the memory of a search.
pub(super) const MAX_SECTIONS: usize = 50_000;
const MAX_TITLE_CHARS: usize = 120;
/// How much of a heading is read for its title. Most of that may be the targets of links.
const MAX_HEADING_BYTES: usize = 4096;

/// Positions in it are byte offsets. A model gets and gives offsets in characters.
#[derive(Default)]
pub(super) struct Document {
    pub(super) text: String,
    /// What the model should know about the text, on every page of it.
    pub(super) notes: Vec<String>,
    /// In the order of the text.
    pub(super) sections: Vec<Section>,
    /// Where the line of each HTML `id` starts.
    pub(super) anchors: HashMap<String, usize>,
    pub(super) page_size: ResultLimit,
}

/// The start of a heading or a term. It ends all open sections of its own level or deeper.
pub(super) struct Section {
    pub(super) start: usize,
    pub(super) level: usize,
    /// Empty for a section that only closes earlier ones, as at the end of a definition list.
    pub(super) title: String,
}

impl Section {
    pub(super) fn new(start: usize, level: usize, title: &str) -> Self {
        Self { start, level, title: format!("{:.MAX_TITLE_CHARS$}", title.trim()) }
    }
}

/// The words of a heading or a term, without markup.
pub(super) fn title_of(markdown: &str) -> String {
    plain(&markdown[..markdown.floor_char_boundary(MAX_HEADING_BYTES)])
}

impl Document {
    pub(super) fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub(super) fn markdown(text: String) -> Self {
        let sections = markdown::headings(&text)
            .take(MAX_SECTIONS)
            .map(|(start, level, title)| Section::new(start, level, &title_of(title)))
            .collect();
        Self { text, sections, ..Self::default() }
    }

    /// Where a URL's fragment points: at an `id`, or at a heading as GitHub would name it.
    pub(super) fn position_of_fragment(&self, fragment: &str) -> Option<usize> {
        let name = percent_decode_str(fragment).decode_utf8_lossy();
        // GitHub puts this before the ids in a README, and resolves links with a script.
        let ids = [fragment, &name, &format!("user-content-{name}")];
        let by_heading = || {
            let name = name.to_lowercase();
            // The second heading of a name is `name-1`.
            let numbered =
                name.rsplit_once('-').and_then(|(name, n)| Some((name, n.parse().ok()?)));
            let nth = |(name, n)| {
                self.sections.iter().filter(|section| slug(&section.title) == name).nth(n)
            };
            Some(nth((name.as_str(), 0)).or_else(|| nth(numbered?))?.start)
        };
        let in_raw_html = || {
            let forms = [format!(" id=\"{name}\""), format!(" id='{name}'")];
            let found = forms.iter().find_map(|form| self.text.find(form))?;
            self.text[..found].rfind('<')
        };
        ids.iter()
            .find_map(|&id| self.anchors.get(id).copied())
            .or_else(by_heading)
            .or_else(in_raw_html)
    }

    /// The offset in characters of a position.
    pub(super) fn offset_of(&self, position: usize) -> usize {
        self.text[..position].chars().count()
    }
}

fn slug(title: &str) -> String {
    let kept = title.chars().filter(|&c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}
