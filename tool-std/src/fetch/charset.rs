//! Finds the charset that a response declares. Nothing is guessed.

use encoding_rs::Encoding;
use tool_core::Context;
use url::Url;

use super::html::charset_in_meta;

/// An XML declaration opens a body, and is shorter than this.
const MAX_DECLARATION_BYTES: usize = 1024;

/// Servers write this header loosely, and a strict parser would lose the charset over a space.
pub(super) fn in_header(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters =
        content_type.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label_no_replacement(label.trim_matches([' ', '"', '\'']).as_bytes())
}

/// The charset that a `<meta>` or an XML declaration names.
pub(super) fn in_body(
    body: &[u8],
    uses_meta: bool,
    url: &Url,
    cx: &Context,
) -> Option<&'static Encoding> {
    let in_meta = uses_meta.then(|| charset_in_meta(body, url, cx)).flatten();
    // A body whose markup can be read as ASCII is not UTF-16, whatever it says.
    in_meta.or_else(|| in_xml_declaration(body)).map(Encoding::output_encoding)
}

fn in_xml_declaration(xml: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&xml[..xml.len().min(MAX_DECLARATION_BYTES)]);
    let (declaration, _) = head.strip_prefix("<?xml")?.split_once("?>")?;
    let (_, value) = declaration.split_once("encoding")?;
    Encoding::for_label(value.split(['"', '\'']).nth(1)?.as_bytes())
}
