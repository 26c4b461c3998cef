//! Follows places in a page into its Markdown: ids, the terms of definitions, and the main content.
//!
//! Each is tied to the next text that a reader sees, which gets a numbered mark.

use std::collections::{BTreeMap, HashMap};

use markup5ever_rcdom::{Handle, NodeData};

use super::inline::is_permalink_label;
use super::{UNSEEN, verbatim};
use crate::fetch::document::{DEEPEST_HEADING, Document, MAX_SECTIONS, Section};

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
    is_wanted: bool,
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
            if self.is_wanted && !is_permalink_label(text.trim()) {
                // At the start of a line, a mark would change how the converter reads it.
                let rest = text.trim_start();
                let end =
                    text.len() - rest.len() + rest.lines().next().unwrap_or(rest).trim_end().len();
                *text =
                    [&text[..end], &verbatim::mark(self.next_mark), &text[end..]].concat().into();
                (self.next_mark, self.is_wanted) = (self.next_mark + 1, false);
            }
            return;
        }
        if UNSEEN.contains(&tag) {
            return;
        }
        // A link to a heading or a term often has its id on an element at the end of it.
        self.note_ids(node, matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "dt"));
        match tag {
            "dl" => level += 1,
            "dt" if level > DEEPEST_HEADING => self.note_term(level, false),
            _ if tag == "main" || attribute(node, "role").is_some_and(|role| role == "main") => {
                self.main = self.main.or(Some(self.wanted_mark()));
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

    fn wanted_mark(&mut self) -> usize {
        self.is_wanted = true;
        self.next_mark
    }

    fn note_ids(&mut self, node: &Handle, with_descendants: bool) {
        let name = attribute(node, "name").filter(|_| tag(node) == "a");
        for id in attribute(node, "id").into_iter().chain(name) {
            if id.len() <= MAX_ID_BYTES && !self.ids.contains_key(&id) {
                let mark = self.wanted_mark();
                self.ids.insert(id, mark);
            }
        }
        if with_descendants {
            node.children.borrow().iter().for_each(|child| self.note_ids(child, true));
        }
    }

    fn note_term(&mut self, level: usize, is_end: bool) {
        let mark = self.wanted_mark();
        self.terms.push(Term { mark, level, is_end });
    }

    /// The document of the converter's lines, which still hold the marks.
    pub(super) fn into_document(self, lines: &[&str]) -> Document {
        let (mut text, mut starts) = (String::new(), BTreeMap::new());
        for line in lines {
            let (line, marks) = verbatim::reveal(line);
            starts.extend(marks.into_iter().map(|mark| (mark, text.len())));
            text.extend([&line, "\n"]);
        }
        text.pop();
        // A mark is lost with text that the converter leaves out. The next one then serves.
        let start_of = |mark| starts.range(mark..).next().map(|(_, &start)| start);

        let mut document = Document::markdown(text);
        let Document { text, sections, anchors, .. } = &mut document;
        anchors.extend(self.ids.into_iter().filter_map(|(id, mark)| Some((id, start_of(mark)?))));
        sections.extend(self.terms.iter().take(MAX_SECTIONS).filter_map(|term| {
            let start = start_of(term.mark)?;
            let rest = &text[start..text.floor_char_boundary(start + 4096)];
            let title = if term.is_end { "" } else { rest.lines().next()? };
            Some(Section::new(start, term.level, title))
        }));
        // Of those that start on one line, the outermost stays, and a titled one before an end.
        sections.sort_by_key(|section| (section.start, section.level, section.title.is_empty()));
        sections.dedup_by_key(|section| section.start);
        document
    }
}

fn tag(node: &Handle) -> &str {
    match &node.data {
        NodeData::Element { name, .. } => &name.local,
        _ => "",
    }
}

fn attribute(node: &Handle, name: &str) -> Option<String> {
    let NodeData::Element { attrs, .. } = &node.data else { return None };
    let attributes = attrs.borrow();
    let found = attributes.iter().find(|attribute| &*attribute.name.local == name)?;
    Some(found.value.to_string())
}
