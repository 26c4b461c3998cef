//! Makes an image fit for any provider. One that a provider refuses fails the request that carries
//! it, and every later one with the same history.

use std::fmt;
use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{
    DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
    Rgb, RgbImage,
};
use tool_core::{
    __ImageFile as ImageFile, Content, Context, Image, Registry, ToolError, ToolOutput,
};

use crate::heavy::HeavyWork;

/// How much is looked at to tell an image from a text.
const HEAD_BYTES: usize = 8000;
const MAX_SIDE: u32 = 2000;
/// As base64, this is 5 MB.
const MAX_BYTES: usize = 3_750_000;
const MAX_DECODED_BYTES: u64 = 256 << 20;
const JPEG_QUALITIES: [u8; 3] = [85, 60, 30];

/// Scales the images that any of `tools` returns, as `read_file` does, so that every provider takes
/// them. A note replaces one that does not decode.
///
/// ```
/// let mut tools = tool_core::Registry::new();
/// tool_std::fit_images(&mut tools);
/// ```
pub fn fit_images(tools: &mut Registry) {
    let heavy = HeavyWork::default();
    tools.add_middleware(move |_, next| {
        let heavy = heavy.clone();
        async move {
            let output = next.run().await?;
            if output.images().is_empty() {
                return Ok(output);
            }
            // The call has had its effect, so a cancellation must not take its result away.
            heavy.run(&Context::new(), move |_| Ok(with_fitted_images(&output))).await
        }
    });
}

fn with_fitted_images(output: &ToolOutput) -> ToolOutput {
    let content = output.content().into_iter();
    let fitted = content.fold(ToolOutput::default(), |fitted, content| match content {
        Content::Text(text) => fitted.with_text(text),
        Content::Image(image) => with_fitted_image(fitted, image),
        Content::Attachment(file) => fitted.with_attachment(file.clone()),
        Content::Link(link) => fitted.with_link(link.clone()),
        _ => fitted,
    });
    let fitted = output.data().into_iter().fold(fitted, ToolOutput::with_data);
    output.meta().iter().fold(fitted, |fitted, (key, value)| fitted.with_meta(key, value.clone()))
}

fn with_fitted_image(output: ToolOutput, image: &Image) -> ToolOutput {
    let Some(format) = image_format(image.bytes()) else { return output.with_image(image.clone()) };
    match Picture::new(image.bytes().to_vec(), format) {
        Ok(picture) if picture.image.bytes() == image.bytes() => output.with_image(picture.image),
        // A model that points at a pixel has to know the scale.
        Ok(picture) => output.with_text(format!("[{picture}]")).with_image(picture.image),
        Err(error) => output.with_text(format!("[an image was left out. {}]", error.message())),
    }
}

/// The format of the PNG, JPEG, GIF or WebP image that begins with `start`.
///
/// Providers refuse an image under the wrong type, so no file name or header is trusted.
pub(crate) fn image_format(start: &[u8]) -> Option<ImageFormat> {
    let head = &start[..start.len().min(HEAD_BYTES)];
    // The last two signatures are plain letters, which a text could start with.
    let is_text = || {
        !head.contains(&0)
            && str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none())
    };
    match head {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some(ImageFormat::Png),
        [0xFF, 0xD8, 0xFF, ..] => Some(ImageFormat::Jpeg),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if !is_text() => Some(ImageFormat::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] if !is_text() => {
            Some(ImageFormat::WebP)
        }
        _ => None,
    }
}

/// An image for a model. `Display` gives the original's type and size, and those of what is shown.
pub(crate) struct Picture {
    pub(crate) image: Image,
    description: String,
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl Picture {
    /// Keeps the bytes if every provider takes them, and otherwise scales and encodes them anew.
    pub(crate) fn new(bytes: Vec<u8>, format: ImageFormat) -> Result<Self, ToolError> {
        let ImageFile { is_animated, .. } = ImageFile::read(&bytes).map_err(damaged)?;
        let (mut pixels, orientation) = decode(&bytes, format).map_err(refusal)?;
        let is_large = pixels.width().max(pixels.height()) > MAX_SIDE;
        let (width, height) = upright(pixels.dimensions(), orientation);
        let media_type = format.to_mime_type();
        let original = format!("{media_type}, {} bytes, {width}x{height} px", bytes.len());
        // A provider may ignore EXIF, and clip 16-bit samples to white.
        let is_plain = orientation == Orientation::NoTransforms && !has_16_bits(&pixels);
        if is_plain && !is_large && !is_animated && bytes.len() <= MAX_BYTES {
            return Ok(Self { image: Image::new(media_type, bytes), description: original });
        }

        pixels = to_8_bits(pixels);
        if is_large {
            pixels = pixels.thumbnail(MAX_SIDE, MAX_SIDE);
        }
        pixels.apply_orientation(orientation);
        let image = encode(&pixels, format).map_err(refusal)?;
        let description = format!(
            "{original}; {}shown as {}, {} bytes, {}x{} px",
            if is_animated { "its first frame is " } else { "" },
            image.media_type(),
            image.bytes().len(),
            pixels.width(),
            pixels.height()
        );
        Ok(Self { image, description })
    }
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits
}

fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation), ImageError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits());
    let mut decoder = reader.into_decoder()?;
    limits().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}

fn has_16_bits(pixels: &DynamicImage) -> bool {
    pixels.color().bytes_per_pixel() > pixels.color().channel_count()
}

fn to_8_bits(pixels: DynamicImage) -> DynamicImage {
    match pixels {
        DynamicImage::ImageLuma16(_) => pixels.into_luma8().into(),
        DynamicImage::ImageLumaA16(_) => pixels.into_luma_alpha8().into(),
        DynamicImage::ImageRgb16(_) => pixels.into_rgb8().into(),
        DynamicImage::ImageRgba16(_) => pixels.into_rgba8().into(),
        _ => pixels,
    }
}

fn upright((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (height, width),
        _ => (width, height),
    }
}

/// A PNG keeps text and lines sharp. A photograph, or what is too large as a PNG, becomes a JPEG.
fn encode(pixels: &DynamicImage, original: ImageFormat) -> Result<Image, ImageError> {
    let mut bytes = Vec::new();
    if original != ImageFormat::Jpeg {
        pixels.write_to(Cursor::new(&mut bytes), ImageFormat::Png)?;
        if bytes.len() <= MAX_BYTES {
            return Ok(Image::new("image/png", bytes));
        }
    }
    let opaque = on_white(pixels);
    for quality in JPEG_QUALITIES {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&opaque)?;
        if bytes.len() <= MAX_BYTES {
            break;
        }
    }
    Ok(Image::new("image/jpeg", bytes))
}

fn on_white(pixels: &DynamicImage) -> RgbImage {
    RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        let [red, green, blue, alpha] = pixels.get_pixel(x, y).0;
        let ink = |color: u8| u16::from(255 - color) * u16::from(alpha) / 255;
        Rgb([red, green, blue].map(|color| u8::try_from(255 - ink(color)).unwrap_or(u8::MAX)))
    })
}

fn refusal(cause: ImageError) -> ToolError {
    let error = if matches!(cause, ImageError::Limits(_)) {
        let message = format!(
            "The image would take more than {} MiB to decode. Use a smaller version of it.",
            MAX_DECODED_BYTES >> 20
        );
        ToolError::new("too_large", message)
    } else {
        damaged(cause.to_string().trim_end_matches(['.', '\n']))
    };
    error.with_original(cause)
}

fn damaged(cause: &str) -> ToolError {
    let message = format!("The image is damaged: {cause}. Get or make a whole copy of it.");
    ToolError::new("not_text", message)
}
