//! What the bytes of an image file say about it, read without a decoder.

const CUT_SHORT: &str = "it is cut short";

/// A PNG, JPEG, GIF or WebP file whose structure is whole. Its pixels may still fail to decode.
#[derive(Clone, Copy, Debug)]
pub struct ImageFile {
    /// The type by the file's signature.
    pub media_type: &'static str,
    /// The width and the height, in pixels.
    pub size: [u32; 2],
    /// Whether it has more than one frame.
    pub is_animated: bool,
}

impl ImageFile {
    /// Reads `bytes`, or says what is wrong with them.
    pub fn read(bytes: &[u8]) -> Result<Self, &'static str> {
        let file = match bytes {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', chunks @ ..] => png(chunks)?,
            [0xFF, 0xD8, 0xFF, ..] => jpeg(bytes).ok_or(CUT_SHORT)?,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', rest @ ..] => gif(rest).ok_or(CUT_SHORT)?,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
                webp(bytes).ok_or(CUT_SHORT)?
            }
            _ => return Err("it is no PNG, JPEG, GIF or WebP file"),
        };
        if file.size.contains(&0) { Err("it has no pixels") } else { Ok(file) }
    }
}

fn png(mut chunks: &[u8]) -> Result<ImageFile, &'static str> {
    let (mut size, mut has_pixels, mut is_animated) = ([0; 2], false, false);
    loop {
        let (chunk, checksum) = take_png_chunk(&mut chunks).ok_or(CUT_SHORT)?;
        let (kind, data) = chunk.split_at(4);
        // Decoders pass over a damaged chunk that is optional.
        if kind[0].is_ascii_uppercase() && crc_32(chunk) != checksum {
            return Err("a checksum is wrong");
        }
        match kind {
            b"IHDR" => size = [0, 4].map(|at| data.get(at..at + 4).map_or(0, big_endian)),
            b"IDAT" => has_pixels = true,
            b"acTL" => is_animated = true,
            b"IEND" if !has_pixels => return Err(CUT_SHORT),
            b"IEND" => return Ok(ImageFile { media_type: "image/png", size, is_animated }),
            _ => {}
        }
    }
}

/// The kind and the data of the next chunk, and their checksum.
fn take_png_chunk<'a>(chunks: &mut &'a [u8]) -> Option<(&'a [u8], u32)> {
    let length = big_endian(chunks.split_off(..4)?) as usize;
    Some((chunks.split_off(..length.checked_add(4)?)?, big_endian(chunks.split_off(..4)?)))
}

fn crc_32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
    let table: Vec<u32> = (0..256).map(|byte| (0..8).fold(byte, shift)).collect();
    !bytes.iter().fold(!0, |crc, &byte| table[(crc as usize & 0xFF) ^ byte as usize] ^ (crc >> 8))
}

fn jpeg(mut rest: &[u8]) -> Option<ImageFile> {
    // The segments before the first scan may hold a thumbnail, with a size and an end of its own.
    let mut size = [0; 2];
    while !rest.starts_with(b"\xFF\xDA") {
        let &[0xFF, marker @ (0xC0..=0xCF | 0xDB..=0xFE), high, low, ..] = rest else {
            rest = rest.get(1..)?;
            continue;
        };
        let segment = rest.split_off(..2 + big_endian(&[high, low]) as usize)?;
        if matches!(marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF) {
            size = [big_endian(segment.get(7..9)?), big_endian(segment.get(5..7)?)];
        }
    }
    memchr::memmem::rfind(rest, b"\xFF\xD9")?;
    Some(ImageFile { media_type: "image/jpeg", size, is_animated: false })
}

fn gif(mut rest: &[u8]) -> Option<ImageFile> {
    let palette = |flags: u8| if flags < 0x80 { 0 } else { 6_usize << (flags & 7) };
    let screen = rest.split_off(..7)?;
    rest.split_off(..palette(screen[4]))?;
    let size = [little_endian(&screen[..2]), little_endian(&screen[2..4])];
    let (file, mut has_frame) =
        (ImageFile { media_type: "image/gif", size, is_animated: false }, false);
    loop {
        let header = match rest {
            [b',', ..] if has_frame => return Some(ImageFile { is_animated: true, ..file }),
            [b',', ..] => 11 + palette(*rest.get(9)?),
            [b'!', ..] => 2,
            _ => return has_frame.then_some(file),
        };
        has_frame |= rest.split_off(..header)?[0] == b',';
        while let length @ 1.. = *rest.split_off_first()? {
            rest.split_off(..usize::from(length))?;
        }
    }
}

fn webp(bytes: &[u8]) -> Option<ImageFile> {
    let number = |range| bytes.get(range).map(little_endian);
    // The header states the length of what follows it.
    bytes[8..].get(..number(4..8)? as usize)?;
    let (size, is_animated) = match bytes.get(12..16)? {
        b"VP8 " => ([number(26..28)?, number(28..30)?].map(|side| side & 0x3FFF), false),
        b"VP8L" => {
            ([number(21..25)?, number(21..25)? >> 14].map(|side| (side & 0x3FFF) + 1), false)
        }
        b"VP8X" => ([number(24..27)? + 1, number(27..30)? + 1], number(20..21)? & 2 != 0),
        _ => ([0; 2], false),
    };
    Some(ImageFile { media_type: "image/webp", size, is_animated })
}

fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte))
}
