//! Parsing, with a filter between the tokenizer and the tree that bounds the tree and makes its
//! links absolute.

use std::cell::{Cell, OnceCell};

use encoding_rs::Encoding;
use html5ever::interface::Tracer;
use html5ever::tokenizer::{
    BufferQueue, StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{ParseOpts, TokenizerResult};
use markup5ever_rcdom::{Handle, RcDom};
use url::Url;

use super::verbatim;

/// Tags are left out beyond this many open elements. The parser's time grows with the square of
/// the depth, and the converter recurses.
const MAX_OPEN: usize = 200;
/// Misnested tags can make a tree deeper than the elements that were ever open at once.
const MAX_DEPTH: usize = 256;
const MAX_ELEMENTS: usize = 500_000;
/// A longer link is left out. A long `<base>` would otherwise be copied into every other.
const MAX_LINK_BYTES: usize = 2048;
/// How much is parsed between two looks at whether to give up.
const STEP_BYTES: usize = 4096;

/// Elements that hold no markup. Leaving out their start tag would spill code into the text.
const RAW_TEXT: [&str; 2] = ["script", "style"];

pub(super) struct Page {
    pub(super) root: Handle,
    pub(super) flattened: bool,
}

/// The tree of a page, or `None` if it is too large or nobody waits for it.
pub(super) fn parse(mut html: &str, url: &Url, give_up: &dyn Fn() -> bool) -> Option<Page> {
    let filter = Filter {
        tree: TreeBuilder::new(RcDom::default(), TreeBuilderOpts::default()),
        url,
        base: OnceCell::new(),
        open: Cell::new(0),
        elements: Cell::new(0),
        flattened: Cell::new(false),
    };
    let (tokenizer, input) =
        (Tokenizer::new(filter, TokenizerOpts::default()), BufferQueue::default());
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.floor_char_boundary(STEP_BYTES));
        html = rest;
        input.push_back(step.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        if tokenizer.sink.elements.get() > MAX_ELEMENTS || give_up() {
            return None;
        }
    }
    tokenizer.end();
    let Filter { tree, flattened, .. } = tokenizer.sink;
    let root = tree.sink.document;
    fits(&root, MAX_DEPTH).then_some(Page { root, flattened: flattened.get() })
}

fn fits(node: &Handle, depth: usize) -> bool {
    depth > 0 && node.children.borrow().iter().all(|child| fits(child, depth - 1))
}

/// The charset that a `<meta>` near the start of the page names.
pub(in crate::fetch) fn declared_charset(html: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&html[..html.len().min(STEP_BYTES)]);
    let parser = html5ever::parse_document(RcDom::default(), ParseOpts::default());
    parser.input_buffer.push_back(start.as_ref().into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            // A page whose tags can be read as ASCII is not UTF-16, whatever it says.
            TokenizerResult::EncodingIndicator(label) => {
                return Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding);
            }
        }
    }
}

struct Filter<'a> {
    tree: TreeBuilder<Handle, RcDom>,
    url: &'a Url,
    base: OnceCell<Url>,
    open: Cell<usize>,
    elements: Cell<usize>,
    flattened: Cell<bool>,
}

impl TokenSink for Filter<'_> {
    type Handle = Handle;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<Handle> {
        match &mut token {
            Token::ParseError(_) | Token::CommentToken(_) => return TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == StartTag && self.is_too_deep(tag) => {
                self.flattened.set(true);
                token = Token::CharacterTokens(" ".into());
            }
            Token::TagToken(tag) => self.tidy(tag),
            Token::CharacterTokens(text) => *text = verbatim::hide(text).into(),
            _ => {}
        }
        let is_tag = matches!(token, Token::TagToken(_));
        let result = self.tree.process_token(token, line);
        self.count_elements(is_tag);
        result
    }

    fn end(&self) {
        self.tree.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.tree.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

impl Filter<'_> {
    /// Estimates what the last token added, from the elements that the parser holds. Even text can
    /// add many, by reopening those that were left unclosed.
    fn count_elements(&self, was_tag: bool) {
        let held = Count::default();
        self.tree.trace_handles(&held);
        let (before, now) = (self.open.replace(held.0.get()), held.0.get());
        let added = match now.checked_sub(before) {
            // A tag such as `<br>` leaves nothing held, and one such as `<b>` is held twice.
            Some(growth) if was_tag => growth.saturating_sub(1).max(1),
            growth => growth.unwrap_or(0),
        };
        self.elements.update(|elements| elements + added);
    }

    fn is_too_deep(&self, tag: &Tag) -> bool {
        // Inside SVG, even these hold markup.
        let in_svg = || self.adjusted_current_node_present_but_not_in_html_namespace();
        self.open.get() >= MAX_OPEN && (!RAW_TEXT.contains(&&*tag.name) || in_svg())
    }

    fn tidy(&self, tag: &mut Tag) {
        tag.attrs.retain_mut(|attribute| match &*attribute.name.local {
            "href" | "src" => {
                let Some(link) = self.absolute(&attribute.value) else { return false };
                attribute.value = verbatim::hide(link.as_str()).into();
                if &*tag.name == "base" {
                    self.base.get_or_init(|| link);
                }
                true
            }
            "alt" => {
                attribute.value = verbatim::hide(&attribute.value).into();
                true
            }
            // These show in Markdown too. Others would only be copied about.
            name => matches!(name, "class" | "start"),
        });
    }

    fn absolute(&self, link: &str) -> Option<Url> {
        let link = self.base.get().unwrap_or(self.url).join(link).ok()?;
        let leads_somewhere = !matches!(link.scheme(), "data" | "javascript");
        (leads_somewhere && link.as_str().len() <= MAX_LINK_BYTES).then_some(link)
    }
}

#[derive(Default)]
struct Count(Cell<usize>);

impl Tracer for Count {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.0.update(|count| count + 1);
    }
}
