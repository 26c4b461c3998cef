//! Finds the charset that a response declares. Nothing is guessed.

use encoding_rs::Encoding;
use html5ever::{ParseOpts, TokenizerResult};
use markup5ever_rcdom::RcDom;

/// How many bytes of the body are searched for a declaration.
const HEAD_BYTES: usize = 4096;

/// Servers write this header loosely, and a strict parser would lose the charset over a space.
pub(super) fn in_header(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters =
        content_type.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim_matches([' ', '"', '\'']).as_bytes())
}

pub(super) fn in_meta_tag(html: &[u8]) -> Option<&'static Encoding> {
    let parser = html5ever::parse_document(RcDom::default(), ParseOpts::default());
    parser.input_buffer.push_back(head(html).into());
    loop {
        match parser.tokenizer.feed(&parser.input_buffer) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            TokenizerResult::EncodingIndicator(label) => return declared_in_body(&label),
        }
    }
}

pub(super) fn in_xml_declaration(xml: &[u8]) -> Option<&'static Encoding> {
    let head = head(xml);
    let (declaration, _) = head.strip_prefix("<?xml")?.split_once("?>")?;
    let (_, value) = declaration.split_once("encoding")?;
    declared_in_body(value.split(['"', '\'']).nth(1)?)
}

fn head(body: &[u8]) -> String {
    String::from_utf8_lossy(&body[..body.len().min(HEAD_BYTES)]).into_owned()
}

/// A body whose markup can be read as ASCII is not UTF-16, whatever it says.
fn declared_in_body(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}
