//! Converts a response's bytes into text or an image for a model.
//!
//! The charset comes from a BOM, the HTTP header, a `<meta>` anywhere in the page, or an XML
//! declaration, in that order. The default is UTF-8. An image is known by its bytes, whatever its
//! content type.

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use tool_core::{Context, ToolError};
use url::Url;

use super::document::Document;
use super::error::not_text;
use super::html;
use crate::image::{Picture, image_format};

pub(super) enum Content {
    Text(Document),
    Image(Picture),
}

/// The media type and charset that the headers declare.
pub(super) struct ContentType {
    media_type: String,
    charset: Option<&'static Encoding>,
}

impl ContentType {
    /// Refuses a media type that is never readable, before the body is downloaded.
    pub(super) fn new(headers: &HeaderMap) -> Result<Self, ToolError> {
        let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or_default();
        let media_type = content_type.split([';', ',']).next().unwrap_or_default();
        let media_type = media_type.trim().to_ascii_lowercase();
        let binary = ["audio/", "video/", "font/", "application/pdf", "application/zip"];
        if binary.iter().any(|kind| media_type.starts_with(kind)) {
            return Err(not_text(&media_type));
        }
        Ok(Self { media_type, charset: named_after("charset", content_type) })
    }

    /// Blocks until the conversion is done, or `cx` is cancelled.
    pub(super) fn read(
        &self,
        bytes: Vec<u8>,
        url: &Url,
        raw: bool,
        cx: &Context,
    ) -> Result<Content, ToolError> {
        if let Some(format) = image_format(&bytes) {
            return Picture::new(bytes, format).map(Content::Image);
        }

        let media_type = self.media_type.as_str();
        let is_html = matches!(media_type, "text/html" | "application/xhtml+xml");
        let is_xml = media_type.ends_with("xml");
        // In XHTML a `<meta>` counts only without an XML declaration, which implies UTF-8.
        let uses_meta = is_html && !(is_xml && bytes.starts_with(b"<?xml"));
        let charset = self.charset.or_else(|| {
            let in_meta = uses_meta.then(|| html::charset_in_meta(&bytes, url, cx)).flatten();
            // A body whose markup can be read as ASCII is not UTF-16, whatever it says.
            in_meta.or_else(|| in_xml_declaration(&bytes)).map(Encoding::output_encoding)
        });
        let is_text = media_type.starts_with("text/")
            || ["csv", "javascript", "json", "xml", "yaml"]
                .iter()
                .any(|suffix| media_type.ends_with(suffix));
        let (text, charset, malformed) = charset.unwrap_or(UTF_8).decode(&bytes);
        // Browsers ignore a stray NUL in a page, but some servers label binary downloads as HTML.
        let has_nul = text.contains('\0') && (malformed || !is_html);
        if has_nul || (malformed && !is_text) {
            return Err(not_text(format!("binary data {media_type}").trim_end()));
        }
        let mut document = if is_html && !raw {
            html::to_markdown(&text, url, is_xml, cx)?
        } else if is_markdown(media_type, url) {
            Document::markdown(text.into_owned())
        } else {
            Document::plain(text.into_owned())
        };
        if malformed {
            let charset = charset.name();
            document
                .notes
                .push(format!("Some bytes are not valid {charset}, and show as \u{FFFD}."));
        }
        Ok(Content::Text(document))
    }
}

/// The charset after `key=`. Servers write this loosely, and a strict parser would lose it.
fn named_after(key: &str, text: &str) -> Option<&'static Encoding> {
    let words = text.split(|c: char| c.is_whitespace() || ";,=\"'?".contains(c));
    let mut words = words.filter(|word| !word.is_empty());
    words.find(|word| word.eq_ignore_ascii_case(key))?;
    Encoding::for_label_no_replacement(words.next()?.as_bytes())
}

fn in_xml_declaration(body: &[u8]) -> Option<&'static Encoding> {
    let declaration = body.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    named_after("encoding", str::from_utf8(declaration).ok()?)
}

/// Hosts of source code serve a README as plain text.
fn is_markdown(media_type: &str, url: &Url) -> bool {
    let extension = url.path().rsplit_once('.').map(|(_, extension)| extension);
    media_type.ends_with("markdown")
        || (media_type == "text/plain" && matches!(extension, Some("md" | "mdx" | "markdown")))
}
