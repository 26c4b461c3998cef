//! A filter between the HTML tokenizer and the tree builder. It limits the tree's size and makes
//! links absolute.

use std::cell::{Cell, OnceCell};

use html5ever::interface::Tracer;
use html5ever::tokenizer::{EndTag, StartTag, Tag, Token, TokenSink, TokenSinkResult};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use markup5ever_rcdom::{Handle, RcDom};
use url::{Position, Url};

use super::tree::value_in;
use super::{notation, verbatim};

/// Tags are left out beyond this many open elements. The parser's time grows with the square of
/// the depth, and the converter recurses.
const MAX_OPEN: usize = 200;
/// A longer link is left out. A long `<base>` would otherwise be copied into every other.
const MAX_LINK_BYTES: usize = 2048;

/// Elements that hold no markup. Leaving out their start tag would spill code into the text.
const RAW_TEXT: [&str; 2] = ["script", "style"];

/// The attributes that affect the Markdown of only some elements, after those elements.
const KEPT_ATTRIBUTES: [(&[&str], &[&str]); 8] = [
    (&["td", "th"], &["colspan", "rowspan"]),
    (&["ol", "li"], &["start", "reversed", "type", "value"]),
    (&["input", "script"], &["type", "checked", "disabled"]),
    (&["meta"], &["charset", "content", "http-equiv"]),
    (&["math", "mjx-math", "g"], &["display", "data-latex"]),
    (&["mfrac", "menclose"], &["linethickness", "notation"]),
    (&["mfenced"], &["open", "close", "separators"]),
    (&["annotation"], &["encoding"]),
];

pub(super) struct Page {
    pub(super) root: Handle,
    pub(super) has_title: bool,
    pub(super) flattened: bool,
    pub(super) forwards_to: Option<Url>,
}

pub(super) struct Filter<'a> {
    tree: TreeBuilder<Handle, RcDom>,
    url: &'a Url,
    is_xml: bool,
    base: OnceCell<Url>,
    forwards_to: OnceCell<Url>,
    tokens: Cell<usize>,
    open: Cell<usize>,
    elements: Cell<usize>,
    has_title: Cell<bool>,
    flattened: Cell<bool>,
}

impl TokenSink for Filter<'_> {
    type Handle = Handle;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<Handle> {
        match &mut token {
            Token::ParseError(_) | Token::CommentToken(_) => return TokenSinkResult::Continue,
            // HTML would leave `<b/>` open, and take the rest of the page for a `<script/>`'s code.
            // It reads `</br>` as a second line break.
            Token::TagToken(tag) if self.is_xml && tag.self_closing && &*tag.name != "br" => {
                tag.self_closing = false;
                let end = Tag { kind: EndTag, attrs: Vec::new(), ..tag.clone() };
                for token in [token, Token::TagToken(end)] {
                    let _nothing_is_open = self.process_token(token, line);
                }
                return TokenSinkResult::Continue;
            }
            Token::TagToken(tag) if tag.kind == StartTag && self.is_too_deep(tag) => {
                self.flattened.set(true);
                token = Token::CharacterTokens(" ".into());
            }
            Token::TagToken(tag) => self.rewrite_tag(tag),
            Token::CharacterTokens(text) => *text = verbatim::hide(text).into(),
            _ => {}
        }
        self.tokens.update(|tokens| tokens + 1);
        let is_tag = matches!(token, Token::TagToken(_));
        let result = self.tree.process_token(token, line);
        self.count_elements(is_tag);
        result
    }

    fn end(&self) {
        self.tree.end();
    }

    /// The tokenizer asks this to tell whether `<![CDATA[` starts text.
    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.is_xml || self.in_svg()
    }
}

impl<'a> Filter<'a> {
    pub(super) fn new(url: &'a Url, is_xml: bool) -> Self {
        // No script is run, so the page is read as by a browser that runs none.
        let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
        Self {
            tree: TreeBuilder::new(RcDom::default(), options),
            url,
            is_xml,
            base: OnceCell::new(),
            forwards_to: OnceCell::new(),
            tokens: Cell::new(0),
            open: Cell::new(0),
            elements: Cell::new(0),
            has_title: Cell::new(false),
            flattened: Cell::new(false),
        }
    }

    /// How many tags and pieces of text have passed.
    pub(super) fn tokens(&self) -> usize {
        self.tokens.get()
    }

    /// About how many elements the tree has.
    pub(super) fn elements(&self) -> usize {
        self.elements.get()
    }

    pub(super) fn into_page(self) -> Page {
        Page {
            root: self.tree.sink.document,
            has_title: self.has_title.get(),
            flattened: self.flattened.get(),
            forwards_to: self.forwards_to.into_inner(),
        }
    }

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

    fn in_svg(&self) -> bool {
        self.tree.adjusted_current_node_present_but_not_in_html_namespace()
    }

    fn is_too_deep(&self, tag: &Tag) -> bool {
        // Inside SVG, even these hold markup.
        self.open.get() >= MAX_OPEN && (!RAW_TEXT.contains(&&*tag.name) || self.in_svg())
    }

    fn rewrite_tag(&self, tag: &mut Tag) {
        if let Some(target) = self.refresh_target(tag) {
            self.forwards_to.get_or_init(|| target);
        }
        if &*tag.name == "title" && !self.in_svg() {
            self.has_title.set(true);
        }
        let meaning = notation::interpret_style(tag);
        tag.attrs.retain_mut(|attribute| match &*attribute.name.local {
            "href" | "src" => {
                let Some(link) = self.absolute(&attribute.value) else { return false };
                attribute.value = verbatim::hide(self.shortened(&link)).into();
                if &*tag.name == "base" {
                    self.base.get_or_init(|| link);
                }
                true
            }
            "alt" | "class" => {
                attribute.value = verbatim::hide(&attribute.value).into();
                true
            }
            "id" | "name" | "role" => true,
            name => KEPT_ATTRIBUTES.iter().any(|(tags, names)| {
                names.contains(&name)
                    && tags.iter().any(|end| tag.name.rsplit(':').next() == Some(end))
            }),
        });
        tag.attrs.extend(meaning);
    }

    /// The address in `<meta http-equiv=refresh content="0; url=..">`.
    fn refresh_target(&self, tag: &Tag) -> Option<Url> {
        let value = |name| value_in(&tag.attrs, name);
        value("http-equiv").filter(|value| value.eq_ignore_ascii_case("refresh"))?;
        let (_, target) = value("content")?.split_once('=')?;
        self.absolute(target.trim_matches([' ', '"', '\''])).filter(|target| target != self.url)
    }

    /// A link to a place in this page is only its `#fragment`.
    fn shortened<'l>(&self, link: &'l Url) -> &'l str {
        let is_within = link[..Position::AfterQuery] == self.url[..Position::AfterQuery];
        if is_within && link.fragment().is_some() {
            &link[Position::AfterQuery..]
        } else {
            link.as_str()
        }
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
