//! The images of a library's conversation, which has no decoder, against the providers' rules.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat};
use serde_json::{Value, json};
use tool_core::{
    Context, Conversation, Format, Image, Registry, Step, ToolCall, ToolOutput, ToolResult,
    UserMessage,
};

use crate::contract::{image_sizes, refusal};
use crate::wire::FORMATS;

const KINDS: [ImageFormat; 4] =
    [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Gif];

pub fn picture(width: u32, height: u32, kind: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    DynamicImage::new_rgb8(width, height).write_to(Cursor::new(&mut bytes), kind).unwrap();
    bytes
}

fn showing(format: &str, files: impl IntoIterator<Item = Vec<u8>>) -> Conversation {
    let images = files.into_iter().map(|bytes| Image::new("image/png", bytes));
    let mut conversation = Conversation::new(format.parse().unwrap(), "m");
    conversation.say(images.fold(UserMessage::new(""), UserMessage::with_image));
    conversation
}

async fn request(conversation: &mut Conversation) -> Value {
    let step = conversation.advance(&Registry::new(), &Context::new()).await;
    let Ok(Step::Ask(body)) = step else { panic!("{step:?}") };
    body
}

/// The widths of the images that are sent, in a request that the provider takes.
async fn widths(conversation: &mut Conversation) -> Vec<u32> {
    let body = request(conversation).await;
    assert_eq!(refusal(&conversation.format().to_string(), &body, usize::MAX), None);
    image_sizes(&body).into_iter().map(|(width, _)| width).collect()
}

#[tokio::test]
async fn an_image_goes_by_its_bytes_and_a_damaged_or_huge_one_becomes_a_note() {
    let mut flipped = picture(9, 9, ImageFormat::Png);
    flipped[45] ^= 1;
    for format in FORMATS {
        let mut files = vec![b"cat".to_vec(), flipped.clone()];
        for (width, kind) in (1..).zip(KINDS) {
            let whole = picture(width, 3, kind);
            files.extend((0..whole.len() - 1).map(|end| whole[..end].to_vec()));
            files.extend([picture(1, 9000, kind), picture(9000, 1, kind), whole]);
        }
        let mut conversation = showing(format, files);
        let expected = if format == "gemini" { &[1, 2, 3][..] } else { &[1, 2, 3, 4] };
        assert_eq!(widths(&mut conversation).await, expected);
        let sent = request(&mut conversation).await.to_string();
        assert!(
            sent.contains("1x9000 px") && sent.contains("9000x1 px") && sent.contains("checksum")
        );
    }
}

#[test]
fn no_damage_to_an_image_panics() {
    for whole in KINDS.map(|kind| picture(2, 2, kind)) {
        for (at, byte) in (0..whole.len()).flat_map(|at| [(at, 0), (at, 0xFF)]) {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            let output = ToolOutput::from(Image::new("image/png", damaged));
            let sent = Format::Anthropic
                .results(&[ToolResult::new(&ToolCall::new("look", "{}"), Ok(output))]);
            assert!(sent[0].to_string().contains("image"));
        }
    }
}

#[tokio::test]
async fn the_oldest_images_give_way_to_the_limits_of_a_request() {
    let padded = |width, bytes| {
        let mut file = picture(width, 1, ImageFormat::Png);
        file.resize(bytes, 0);
        file
    };
    let heavy = (1..=9).map(|width| padded(width, 3_000_000)).chain([padded(10, 4_000_000)]);
    assert_eq!(widths(&mut showing("anthropic", heavy)).await, [4, 5, 6, 7, 8, 9]);
    for (wide, count, first_kept) in [(1, 100, 1), (1, 101, 27), (3000, 20, 1), (3000, 21, 7)] {
        let files = (1..=count).map(|nth| picture(wide + nth, 1, ImageFormat::Png));
        let kept: Vec<_> = (wide + first_kept..=wide + count).collect();
        assert_eq!(widths(&mut showing("anthropic", files)).await, kept);
    }
}

#[tokio::test]
async fn a_host_trims_images_and_those_that_a_provider_refuses_give_way() {
    for format in FORMATS {
        let mut conversation = showing(format, [picture(1, 1, ImageFormat::Png)]);
        let png = Image::new("image/png", picture(2, 1, ImageFormat::Png));
        conversation.say(UserMessage::new("And this?").with_image(png.clone()));
        assert!(!conversation.trim(32_000) && conversation.trim(20_000));
        assert_eq!(widths(&mut conversation).await, [2]);

        conversation.recover("Could not process image").unwrap();
        conversation.recover("Could not process image").unwrap_err();
        conversation.say(UserMessage::new("Again.").with_image(png));
        let mut stored: Conversation = serde_json::from_value(json!(conversation)).unwrap();
        assert_eq!(widths(&mut stored).await, [2]);
        assert_eq!(widths(&mut stored.with_images(true)).await, [2, 2]);
    }
}
