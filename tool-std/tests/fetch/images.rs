//! Images, in a form that every provider takes.

use std::io::Cursor;

use image::{DynamicImage, GenericImageView, ImageBuffer, ImageFormat, Luma};

use crate::{assert_says, fetch_body};

fn encoded(pixels: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    pixels.write_to(Cursor::new(&mut bytes), format).unwrap();
    bytes
}

async fn shown(bytes: &[u8]) -> DynamicImage {
    image::load_from_memory(fetch_body("", bytes).await.images()[0].bytes()).unwrap()
}

#[tokio::test]
async fn an_image_is_typed_by_its_bytes() {
    let png_of = |width| encoded(&DynamicImage::new_luma8(width, 40), ImageFormat::Png);
    let png = &png_of(30);
    for kind in ["image/png", "image/jpeg", "application/octet-stream", "text/plain", "text/html"] {
        let result = fetch_body(kind, png).await;
        let [image] = result.images() else { panic!("{}", result.text()) };
        assert_eq!((image.media_type(), image.bytes()), ("image/png", &png[..]));
    }
    assert_eq!(fetch_body("", "GIF89a is old").await.text(), "GIF89a is old");
    let wide = fetch_body("image/png", png_of(8000)).await;
    assert_says(&wide, None, &["8000x40 px; shown as image/png", "2000x10 px"]);
    assert_eq!(image::load_from_memory(wide.images()[0].bytes()).unwrap().width(), 2000);
    let cut = &png[..png.len() - 20];
    assert_says(&fetch_body("image/png", cut).await, Some("not_text"), &["cut short"]);
}

#[tokio::test]
async fn a_webp_that_lacks_its_last_byte_is_refused() {
    let webp = encoded(&DynamicImage::new_rgb8(30, 20), ImageFormat::WebP);
    assert_eq!(shown(&webp).await.dimensions(), (30, 20));
    assert_says(&fetch_body("", &webp[..webp.len() - 1]).await, Some("not_text"), &["cut short"]);
}

#[tokio::test]
async fn a_small_photograph_is_upright_without_its_exif() {
    let jpeg = encoded(&DynamicImage::new_rgb8(30, 20), ImageFormat::Jpeg);
    let quarter_turn =
        b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let photo = [&jpeg[..2], quarter_turn, &jpeg[2..]].concat();
    assert_eq!(shown(&photo).await.dimensions(), (20, 30));
}

#[tokio::test]
async fn sixteen_bits_become_eight() {
    for width in [30, 2100] {
        let grey = ImageBuffer::from_pixel(width, 4, Luma([0x8080_u16]));
        let pixels = shown(&encoded(&grey.into(), ImageFormat::Png)).await;
        assert_eq!(pixels.as_luma8().unwrap()[(0, 0)], Luma([0x80]));
    }
}

#[tokio::test]
async fn an_animated_png_is_one_frame() {
    let chunk = |content: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(content);
        let length = u32::try_from(content.len() - 4).unwrap();
        [&length.to_be_bytes(), content, &crc.sum().to_be_bytes()].concat()
    };
    let png = encoded(&DynamicImage::new_luma8(1, 1), ImageFormat::Png);
    let animation = chunk(b"acTL\0\0\0\x01\0\0\0\0");
    let frame = chunk(&[&b"fcTL\0\0\0\0\0\0\0\x01\0\0\0\x01"[..], &[0; 14]].concat());
    let (header, rest) = png.split_at(33);
    let result = fetch_body("", [header, &animation, &frame, rest].concat()).await;
    assert_says(&result, None, &["its first frame is shown"]);
    assert!(!result.images()[0].bytes().windows(4).any(|name| name == b"acTL"));
}
