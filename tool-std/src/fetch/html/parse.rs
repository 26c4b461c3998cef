//! Parsing in small steps, which stops when a page costs too much.

use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use html5ever::TokenizerResult;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{BufferQueue, Tokenizer, TokenizerOpts};
use markup5ever_rcdom::Handle;
use tool_core::Context;
use url::Url;

use super::filter::{Filter, Page};

/// Misnested tags can make a tree deeper than the elements that were ever open at once.
const MAX_DEPTH: usize = 256;
const MAX_ELEMENTS: usize = 500_000;
/// The tokenizer compares each attribute with all before it in the tag, and does not say how many
/// it holds. Only the elapsed time distinguishes a huge number of attributes from one long value,
/// which is fast.
const MAX_TIME_IN_LONG_TAGS: Duration = Duration::from_secs(2);
/// How much is parsed between two checks of the limits.
const STEP_BYTES: usize = 4096;

/// The tree of a page, or `None` if it is too large or the call was cancelled.
pub(super) fn parse(html: &str, url: &Url, is_xml: bool, cx: &Context) -> Option<Page> {
    let tokenizer = Tokenizer::new(Filter::new(url, is_xml), TokenizerOpts::default());
    feed(&tokenizer, html, cx, |_| false)?;
    tokenizer.end();
    Some(tokenizer.sink.into_page()).filter(|page| fits(&page.root, MAX_DEPTH))
}

/// The first known charset that a `<meta>` declares, however late in the page.
pub(crate) fn charset_in_meta(html: &[u8], url: &Url, cx: &Context) -> Option<&'static Encoding> {
    // This spares a page without one from being parsed twice.
    html.windows(7).find(|word| word.eq_ignore_ascii_case(b"charset"))?;
    let tokenizer = Tokenizer::new(Filter::new(url, false), TokenizerOpts::default());
    let mut charset = None;
    feed(&tokenizer, &String::from_utf8_lossy(html), cx, |label| {
        charset = Encoding::for_label(label.as_bytes());
        charset.is_some()
    });
    charset
}

/// Parses to the end, or until `stops_at` accepts the label of a charset. It gives `None` if it
/// gave up.
fn feed(
    tokenizer: &Tokenizer<Filter<'_>>,
    mut html: &str,
    cx: &Context,
    mut stops_at: impl FnMut(&StrTendril) -> bool,
) -> Option<()> {
    let (input, mut in_long_tags) = (BufferQueue::default(), Duration::ZERO);
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.floor_char_boundary(STEP_BYTES));
        html = rest;
        input.push_back(step.into());
        let (tokens, started) = (tokenizer.sink.tokens(), Instant::now());
        loop {
            match tokenizer.feed(&input) {
                TokenizerResult::Done => break,
                TokenizerResult::EncodingIndicator(label) if stops_at(&label) => return Some(()),
                _ => {}
            }
        }
        if tokenizer.sink.tokens() == tokens {
            in_long_tags += started.elapsed();
        }
        if tokenizer.sink.elements() > MAX_ELEMENTS
            || in_long_tags > MAX_TIME_IN_LONG_TAGS
            || cx.is_cancelled()
        {
            return None;
        }
    }
    Some(())
}

fn fits(node: &Handle, depth: usize) -> bool {
    depth > 0 && node.children.borrow().iter().all(|child| fits(child, depth - 1))
}
