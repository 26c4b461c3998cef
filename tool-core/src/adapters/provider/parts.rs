//! A result or a user's message as the text and images that a model is shown.

use serde_json::Value;

use crate::Image;

pub(super) struct ShownResult<'a> {
    pub id: String,
    pub name: &'a str,
    pub is_error: bool,
    /// Never empty. No text is blank or follows another.
    pub parts: Vec<Part<'a>>,
    /// The definitions of the tools that a search has found.
    pub found: Vec<Value>,
    /// Whether the request defines those tools, so that the result can refer to them.
    pub can_refer: bool,
}

pub(super) enum Part<'a> {
    Text(String),
    Image(ShownImage<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct ShownImage<'a> {
    /// By the bytes, whatever the tool has said.
    pub media_type: &'static str,
    pub image: &'a Image,
}

impl ShownImage<'_> {
    pub fn data_url(self) -> String {
        format!("data:{};base64,{}", self.media_type, self.image.to_base64())
    }
}

/// A string if `parts` are one text, and otherwise a list.
pub(super) fn content(parts: &[Part<'_>], spell: fn(&Part<'_>) -> Value) -> Value {
    match parts {
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().map(spell).collect(),
    }
}

/// For an API that takes the images apart from the text. Where text follows an image, a mark shows
/// the place of each.
pub(super) fn text_and_images<'a>(parts: &[Part<'a>]) -> (String, Vec<ShownImage<'a>>) {
    let is_interleaved = parts.iter().skip(1).any(|part| matches!(part, Part::Text(_)));
    let (mut lines, mut images) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => lines.push(text.clone()),
            Part::Image(image) => {
                images.push(*image);
                lines.extend(is_interleaved.then(|| format!("[image {}]", images.len())));
            }
        }
    }
    (lines.join("\n"), images)
}
