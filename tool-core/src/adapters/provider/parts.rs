//! A result as the text and images that a model can be shown.

use crate::tool::wording::clip;
use crate::{Content, Image, ToolResult};

/// The image types that Anthropic and OpenAI take.
pub(super) const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/webp", "image/gif"];

pub(super) fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type(), image.to_base64())
}

/// What a host has chosen about how results are shown.
#[derive(Clone, Copy)]
pub(crate) struct Presentation {
    pub images: bool,
    pub envelopes: bool,
    /// Whether the request defines the tools that a search has found, so that a result can refer to them.
    pub references: bool,
}

impl Presentation {
    pub const PLAIN: Self = Self { images: true, envelopes: false, references: true };
}

pub(super) enum Part<'a> {
    Text(String),
    Image(&'a Image),
}

/// The parts of a result in order, with neighbouring texts joined. An image of another type would
/// fail the whole request, so a note takes its place.
pub(super) fn parts<'a>(
    result: &'a ToolResult,
    image_types: &[&str],
    presentation: Presentation,
) -> Vec<Part<'a>> {
    let envelope = presentation.envelopes.then(|| result.envelope().to_string());
    let Ok(output) = result.outcome() else {
        return vec![Part::Text(envelope.unwrap_or_else(|| result.text().into()))];
    };
    let mut parts = Vec::from_iter(envelope.map(Part::Text));
    for content in output.content() {
        let text = match content {
            Content::Image(image) if !presentation.images => format!(
                "[an image ({}, {} bytes) was left out, since this model takes no images]",
                clip(image.media_type()),
                image.bytes().len()
            ),
            Content::Image(image) if image_types.contains(&image.media_type()) => {
                parts.push(Part::Image(image));
                continue;
            }
            Content::Image(image) => format!(
                "[an image was left out, since this API does not take {}]",
                clip(image.media_type())
            ),
            Content::Text(_) if presentation.envelopes => continue,
            Content::Text(text) => text.to_owned(),
            Content::Link(link) => link.to_string(),
            Content::Attachment(_) => continue,
        };
        match parts.last_mut() {
            Some(Part::Text(earlier)) => earlier.extend(["\n", &text]),
            _ => parts.push(Part::Text(text)),
        }
    }
    parts
}

/// For an API that takes the images apart from the text. Where text follows an image, a mark shows
/// the place of each.
pub(super) fn text_and_images<'a>(parts: &[Part<'a>]) -> (String, Vec<&'a Image>) {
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
