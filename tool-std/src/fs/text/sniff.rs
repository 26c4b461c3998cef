//! Detects binary files and CR line endings from the start of a file, for reads, searches and
//! edits.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use memchr::memchr;

/// As much as git looks at.
pub(in crate::fs) const HEAD_BYTES: usize = 8000;
pub(super) const BOM: &[u8] = "\u{FEFF}".as_bytes();

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(HEAD_BYTES)]
}

fn is_utf16(start: &[u8], declared: &'static Encoding) -> bool {
    let encoding = Encoding::for_bom(start).map_or(declared, |(encoding, _)| encoding);
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// Whether there is a NUL character near the start.
pub(in crate::fs) fn is_binary(start: &[u8], declared: &'static Encoding) -> bool {
    if is_utf16(start, declared) {
        return head(start).as_chunks().0.contains(&[0, 0]);
    }
    memchr(0, head(start)).is_some()
}

/// Whether lines end in CR alone, as old Mac programs save them. Every CR then ends a line, and so
/// does any LF further down.
pub(in crate::fs) fn ends_lines_with_cr(start: &[u8], declared: &'static Encoding) -> bool {
    let start = head(start);
    // The last byte of a full head may be half of a CRLF.
    let known = &start[..start.len().min(HEAD_BYTES - 1)];
    memchr(b'\n', start).is_none() && memchr(b'\r', known).is_some() && !is_utf16(start, declared)
}

/// Reads every CR as LF.
pub(in crate::fs) struct CrAsLf<R>(pub(in crate::fs) R);

impl<R: Read> Read for CrAsLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        replace(&mut buffer[..count], b'\r', b'\n');
        Ok(count)
    }
}

pub(super) fn replace(bytes: &mut [u8], from: u8, to: u8) {
    bytes.iter_mut().filter(|byte| **byte == from).for_each(|byte| *byte = to);
}
