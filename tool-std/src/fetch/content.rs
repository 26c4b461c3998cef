//! From a response's bytes to what a model can read.

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};
use tool_core::{Image, ToolError};
use url::Url;

use super::{TOO_LARGE, html};

/// An image that a provider refuses fails the whole request that carries it.
const MAX_IMAGE_BYTES: usize = 5 << 20;

pub(super) enum Content {
    Text(Document),
    Image(Image),
}

pub(super) struct Document {
    pub(super) text: String,
    /// What the model should know about the text, on every page of it.
    pub(super) notes: Vec<String>,
}

/// What the headers say that the body is.
pub(super) struct Declared {
    media_type: String,
    charset: Option<&'static Encoding>,
}

impl Declared {
    /// Refuses at once what no body could make readable.
    pub(super) fn new(headers: &HeaderMap) -> Result<Self, ToolError> {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        // The client takes this header away when it decompresses.
        if let Some(coding) =
            header(CONTENT_ENCODING).filter(|&it| matches!(it, "br" | "zstd" | "deflate"))
        {
            return Err(not_text(&format!("compressed with {coding}, which was not asked for")));
        }
        let content_type = header(CONTENT_TYPE).unwrap_or_default();
        let media_type = content_type.split([';', ',']).next().unwrap_or_default();
        let media_type = media_type.trim().to_ascii_lowercase();
        let binary = ["audio/", "video/", "font/", "application/pdf", "application/zip"];
        if binary.iter().any(|kind| media_type.starts_with(kind)) {
            return Err(not_text(&media_type));
        }
        let charset = content_type.parse::<Mime>().ok().and_then(|mime| {
            Encoding::for_label_no_replacement(mime.get_param(mime::CHARSET)?.as_str().as_bytes())
        });
        Ok(Self { media_type, charset })
    }

    /// Blocks for as long as a conversion takes, or until `give_up` says so.
    pub(super) fn read(
        &self,
        bytes: Vec<u8>,
        url: &Url,
        raw: bool,
        give_up: html::GiveUp,
    ) -> Result<Content, ToolError> {
        let media_type = self.media_type.as_str();
        let is_html = matches!(media_type, "text/html" | "application/xhtml+xml");
        let is_text = media_type.starts_with("text/")
            || ["json", "xml", "javascript"].iter().any(|kind| media_type.ends_with(kind));
        // Providers refuse an image under the wrong type, so its bytes name it and not the server.
        if let Some(image_type) = image_type(&bytes).filter(|_| !is_text) {
            if bytes.len() > MAX_IMAGE_BYTES {
                let message = "The image is larger than 5 MiB. Look for a smaller version.";
                return Err(ToolError::new(TOO_LARGE, message));
            }
            return Ok(Content::Image(Image::new(image_type, bytes)));
        }

        let charset = self.charset.or_else(|| is_html.then(|| html::declared_charset(&bytes))?);
        let (text, charset, malformed) = charset.unwrap_or(UTF_8).decode(&bytes);
        if (text.contains('\0') && !is_html) || (malformed && !is_text) {
            return Err(not_text(format!("binary data {media_type}").trim_end()));
        }
        let mut document = if is_html && !raw {
            html::to_markdown(&text, url, give_up)?
        } else {
            Document { text: text.into_owned(), notes: Vec::new() }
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

fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

fn not_text(what: &str) -> ToolError {
    let message = format!(
        "The response is {what:.100}. Only text and PNG, JPEG, GIF or WebP images can be fetched; \
         look for an HTML or text version."
    );
    ToolError::new("not_text", message)
}
