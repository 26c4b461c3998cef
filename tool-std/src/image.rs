//! Which image some bytes are. Providers refuse an image under the wrong type, so neither a file's
//! name nor a server's word is trusted.

/// How much is looked at to tell an image from a text.
const HEAD_BYTES: usize = 8000;

/// The media type of the PNG, JPEG, GIF or WebP image that begins with `start`.
pub(crate) fn image_type(start: &[u8]) -> Option<&'static str> {
    let head = &start[..start.len().min(HEAD_BYTES)];
    // The last two signatures are plain letters, which a text could start with.
    let is_text = || {
        !head.contains(&0) && str::from_utf8(head).err().is_none_or(|it| it.error_len().is_none())
    };
    match head {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if !is_text() => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] if !is_text() => {
            Some("image/webp")
        }
        _ => None,
    }
}
