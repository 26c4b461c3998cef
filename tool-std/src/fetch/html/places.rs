//! Tracks positions from the HTML into the Markdown: ids, definition terms and the main content.
//!
//! Each is tied to the next text or image that a reader sees, which gets a numbered mark.

use std::collections::{BTreeMap, HashMap};

use markup5ever_rcdom::{Handle, NodeData};

use super::inline::is_permalink_label;
use super::tree::{HIDDEN_TAGS, attribute, tag};
use super::verbatim;
use crate::fetch::document::{DEEPEST_HEADING, Document, MAX_SECTIONS, Section, title_of};
use crate::fetch::markdown::headings;

const MAX_ID_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Places {
    /// The number of each id's mark.
    ids: HashMap<String, usize>,
    /// The mark and level of each term, and of each end of a list of terms.
    terms: Vec<Term>,
    /// The mark at which `<main>` starts.
    pub(super) main: Option<usize>,
    next_mark: usize,
    /// Whether a position is waiting to be attached to the next text.
    is_pending: bool,
}

struct Term {
    mark: usize,
    level: usize,
    is_end: bool,
}

impl Places {
    /// Puts the marks into the tree's text.
    pub(super) fn mark(root: &Handle) -> Self {
        let mut places = Self::default();
        places.visit(root, DEEPEST_HEADING);
        places
    }

    fn visit(&mut self, node: &Handle, mut level: usize) {
        let tag = tag(node);
        if let NodeData::Text { contents } = &node.data {
            let mut text = contents.borrow_mut();
            if self.is_pending && !is_permalink_label(text.trim()) {
                // At the start of a line, a mark would change how the converter reads it.
                let rest = text.trim_start();
                let end =
                    text.len() - rest.len() + rest.lines().next().unwrap_or(rest).trim_end().len();
                *text = [&text[..end], &self.take_mark(), &text[end..]].concat().into();
            }
            return;
        }
        if HIDDEN_TAGS.contains(&tag) {
            return;
        }
        // A link to a heading or a term often has its id on an element at the end of it.
        self.note_ids(node, matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "dt"));
        match tag {
            "dl" => level += 1,
            "dt" if level > DEEPEST_HEADING => self.note_term(level, false),
            "img" if self.is_pending => self.mark_image(node),
            _ if tag == "main" || attribute(node, "role").is_some_and(|role| role == "main") => {
                self.main = self.main.or(Some(self.request_mark()));
            }
            _ => {}
        }
        for child in node.children.borrow().iter() {
            self.visit(child, level);
        }
        if tag == "dl" {
            self.note_term(level, true);
        }
    }

    fn mark_image(&mut self, image: &Handle) {
        let NodeData::Element { attrs, .. } = &image.data else { return };
        let mut attributes = attrs.borrow_mut();
        let alt = attributes.iter_mut().find(|attribute| &*attribute.name.local == "alt");
        if let Some(alt) = alt.filter(|alt| !alt.value.trim().is_empty()) {
            alt.value = [alt.value.trim(), &self.take_mark()].concat().into();
        }
    }

    /// The number of the mark that the next text gets.
    fn request_mark(&mut self) -> usize {
        self.is_pending = true;
        self.next_mark
    }

    fn take_mark(&mut self) -> String {
        let mark = verbatim::mark(self.next_mark);
        (self.next_mark, self.is_pending) = (self.next_mark + 1, false);
        mark
    }

    fn note_ids(&mut self, node: &Handle, with_descendants: bool) {
        let name = attribute(node, "name").filter(|_| tag(node) == "a");
        for id in attribute(node, "id").into_iter().chain(name) {
            if id.len() <= MAX_ID_BYTES && !self.ids.contains_key(&id) {
                let mark = self.request_mark();
                self.ids.insert(id, mark);
            }
        }
        if with_descendants {
            node.children.borrow().iter().for_each(|child| self.note_ids(child, true));
        }
    }

    fn note_term(&mut self, level: usize, is_end: bool) {
        let mark = self.request_mark();
        self.terms.push(Term { mark, level, is_end });
    }

    /// The document of the converter's lines, which still hold the marks.
    pub(super) fn into_document(self, lines: &[&str]) -> Document {
        let (mut text, mut line_starts, mut marked) = (String::new(), Vec::new(), BTreeMap::new());
        for line in lines {
            let (line, marks) = verbatim::reveal(line);
            line_starts.push(text.len());
            marked.extend(marks.into_iter().map(|mark| (mark, text.len())));
            text.extend([&line, "\n"]);
        }
        text.pop();
        // A mark is lost if the converter drops its text. The next mark is used instead.
        let start_of = |mark| marked.range(mark..).next().map(|(_, &start)| start);
        let anchors =
            self.ids.into_iter().filter_map(|(id, mark)| Some((id, start_of(mark)?))).collect();

        let headings = headings(&text).map(|(start, level, _)| (start, level, false));
        let terms = (self.terms.iter())
            .filter_map(|term| Some((start_of(term.mark)?, term.level, term.is_end)));
        let mut starts: Vec<_> =
            headings.take(MAX_SECTIONS).chain(terms.take(MAX_SECTIONS)).collect();
        // If several start on one line, keep the outermost, and prefer a titled section to an end
        // marker.
        starts.sort_unstable();
        starts.dedup_by_key(|&mut (start, ..)| start);
        let section = |(start, level, is_end)| {
            // In the converter's line, the page's own `*` and `[` still differ from markup.
            let line = lines[line_starts.partition_point(|&earlier| earlier < start)];
            let heading = if level > DEEPEST_HEADING { line } else { line.trim_start_matches('#') };
            let title = if is_end { String::new() } else { verbatim::reveal(&title_of(heading)).0 };
            Section::new(start, level, &title)
        };
        let sections = starts.into_iter().map(section).collect();
        Document { text, sections, anchors, ..Document::default() }
    }
}
