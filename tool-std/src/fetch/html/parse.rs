//! Parsing in small steps, which stops when a page costs too much.

use std::time::{Duration, Instant};

use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, Tokenizer, TokenizerOpts};
use markup5ever_rcdom::Handle;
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
pub(super) fn parse(
    mut html: &str,
    url: &Url,
    is_xml: bool,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<Page> {
    let tokenizer = Tokenizer::new(Filter::new(url, is_xml), TokenizerOpts::default());
    let (input, mut in_long_tags) = (BufferQueue::default(), Duration::ZERO);
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.floor_char_boundary(STEP_BYTES));
        html = rest;
        input.push_back(step.into());
        let (tokens, started) = (tokenizer.sink.tokens(), Instant::now());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        if tokenizer.sink.tokens() == tokens {
            in_long_tags += started.elapsed();
        }
        if tokenizer.sink.elements() > MAX_ELEMENTS
            || in_long_tags > MAX_TIME_IN_LONG_TAGS
            || is_cancelled()
        {
            return None;
        }
    }
    tokenizer.end();
    Some(tokenizer.sink.into_page()).filter(|page| fits(&page.root, MAX_DEPTH))
}

fn fits(node: &Handle, depth: usize) -> bool {
    depth > 0 && node.children.borrow().iter().all(|child| fits(child, depth - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stops_when_cancelled() {
        let url = "http://a.test".parse().unwrap();
        assert!(parse("<p>a", &url, false, &|| false).is_some());
        assert!(parse("<p>a", &url, false, &|| true).is_none());
    }
}
