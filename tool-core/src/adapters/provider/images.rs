//! Which images a request can carry. One that a provider refuses fails the whole request.

use std::collections::VecDeque;

use super::parts::{Part, ShownImage};
use crate::Image;
use crate::adapters::image_file::ImageFile;
use crate::tool::wording::clip;

// These are Anthropic's limits, which are the lowest.
const MAX_SIDE: u32 = 8000;
const MAX_COUNT: usize = 100;
/// Beside an image with a longer side than this, fewer are taken.
const LONG_SIDE: u32 = 2000;
const MAX_COUNT_WITH_LONG_SIDE: usize = 20;

/// The part of a request's size that is kept for text: about a million tokens.
const ROOM_FOR_TEXT: usize = 4_000_000;

/// What one API takes. The sizes are those of Base64.
pub(super) struct ImageLimits {
    pub takes: fn(&ImageFile) -> bool,
    pub image_bytes: usize,
    pub request_bytes: usize,
}

/// An image that is among those to send.
struct Kept {
    position: usize,
    bytes: usize,
    is_long: bool,
}

impl ImageLimits {
    /// A part for each of a request's `images`: the image itself, or a note on why it is left out.
    pub fn fit<'a>(&self, images: impl Iterator<Item = &'a Image>) -> Vec<Part<'a>> {
        let (mut parts, mut kept) = (Vec::new(), VecDeque::new());
        for (position, image) in images.enumerate() {
            let bytes = image.bytes().len().div_ceil(3) * 4;
            let file = match self.check(image, bytes) {
                Ok(file) => file,
                Err(reason) => {
                    parts.push(left_out(image, &reason));
                    continue;
                }
            };
            parts.push(Part::Image(ShownImage { media_type: file.media_type, image }));
            let is_long = file.size.iter().any(|&side| side > LONG_SIDE);
            kept.push_back(Kept { position, bytes, is_long });
            // Changing an old message voids the provider's cache, so room is made for several more.
            let percent = if self.is_within(&kept, 100) { 100 } else { 75 };
            while kept.len() > 1
                && !self.is_within(&kept, percent)
                && let Some(oldest) = kept.pop_front()
            {
                parts[oldest.position].leave_out_image("newer images need its room");
            }
        }
        parts
    }

    fn check(&self, image: &Image, bytes: usize) -> Result<ImageFile, String> {
        let file = ImageFile::read(image.bytes())?;
        let [width, height] = file.size;
        if !(self.takes)(&file) {
            let animated = if file.is_animated { "an animated " } else { "" };
            Err(format!("this API does not take {animated}{}", file.media_type))
        } else if width.max(height) > MAX_SIDE {
            Err(format!("it has {width}x{height} px, and a side may have {MAX_SIDE}"))
        } else if bytes > self.image_bytes {
            Err(format!("this API takes at most {} bytes", self.image_bytes / 4 * 3))
        } else {
            Ok(file)
        }
    }

    /// Whether `images` take at most `percent` of what a request may hold.
    fn is_within(&self, images: &VecDeque<Kept>, percent: usize) -> bool {
        let has_long = images.iter().any(|image| image.is_long);
        let max_count = if has_long { MAX_COUNT_WITH_LONG_SIDE } else { MAX_COUNT };
        let bytes: usize = images.iter().map(|image| image.bytes).sum();
        images.len() <= max_count * percent / 100
            && bytes <= (self.request_bytes - ROOM_FOR_TEXT) / 100 * percent
    }
}

impl Part<'_> {
    /// Puts a note in the place of an image.
    pub(super) fn leave_out_image(&mut self, reason: &str) {
        if let Part::Image(shown) = self {
            *self = left_out(shown.image, reason);
        }
    }
}

pub(super) fn left_out(image: &Image, reason: &str) -> Part<'static> {
    let (kind, bytes) = (clip(image.media_type()), image.bytes().len());
    Part::Text(format!("[an image ({kind}, {bytes} bytes) was left out, since {reason}]"))
}
