//! Lines and their endings.

use std::iter;

use memchr::{memchr, memchr_iter};
use tool_core::__clip_to as clip_to;

/// Each line with its ending. The last may have none.
pub(in crate::fs) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(line_end(text, 0));
        (!line.is_empty()).then_some(line)
    })
}

/// Where the line after the one that holds `at` starts.
pub(in crate::fs) fn line_end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |offset| at + offset + 1)
}

pub(super) fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

pub(in crate::fs) fn count_newlines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

pub(in crate::fs) fn count_chars(text: &[u8]) -> usize {
    text.iter().filter(|&byte| byte & 0xC0 != 0x80).count()
}

/// The line ending that `text` closes with.
pub(in crate::fs) fn ending(text: &[u8]) -> Option<&'static [u8]> {
    match text {
        [.., b'\r', b'\n'] => Some(b"\r\n"),
        [.., b'\n'] => Some(b"\n"),
        _ => None,
    }
}

/// A line without its ending.
pub(in crate::fs) fn content(line: &[u8]) -> &[u8] {
    &line[..line.len() - ending(line).map_or(0, <[u8]>::len)]
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|&&byte| is_space(byte)).count()]
}

pub(super) fn trailing_space(text: &[u8]) -> &[u8] {
    &text[text.len() - text.iter().rev().take_while(|&&byte| is_space(byte)).count()..]
}

pub(super) fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}

/// The first `max_chars` characters, and a mark if there are more.
pub(in crate::fs) fn clip(line: &[u8], max_chars: usize) -> String {
    let enough = max_chars.saturating_add(1).saturating_mul(char::MAX_LEN_UTF8).min(line.len());
    clip_to(&String::from_utf8_lossy(&line[..enough]), max_chars, "[…]").into_owned()
}
