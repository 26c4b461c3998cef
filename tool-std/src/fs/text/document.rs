//! Decodes a file's bytes into text for editing, and encodes the text again.

use std::borrow::Cow;
use std::fmt::Display;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::lines::{content, ending, lines};
use super::sniff::{BOM, ends_lines_with_cr, is_binary};
use crate::fs::error::{Result, error, refuse};

pub(in crate::fs) struct Document<'a> {
    /// The file's own bytes, or their UTF-8 form if it is UTF-16. A BOM is part of it.
    text: Cow<'a, [u8]>,
    /// `None` for bytes that are not Unicode.
    encoding: Option<&'static Encoding>,
    has_bom: bool,
    cr_endings: bool,
}

impl<'a> Document<'a> {
    pub(in crate::fs) fn decode(path: &impl Display, bytes: &'a [u8]) -> Result<Self> {
        if is_binary(bytes, UTF_8) {
            refuse!(
                NOT_TEXT,
                "`{path}` is a binary file: it holds NUL bytes. Change it with a program made for its format."
            );
        }
        let declared = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let text = match declared.filter(|&encoding| encoding != UTF_8) {
            None => Cow::Borrowed(bytes),
            Some(utf16) => {
                let text = utf16.decode_without_bom_handling_and_without_replacement(bytes);
                let damaged = || {
                    error!(
                        NOT_TEXT,
                        "`{path}` is not valid UTF-16, so a change would damage it. Repair its encoding first."
                    )
                };
                Cow::Owned(text.ok_or_else(damaged)?.into_owned().into_bytes())
            }
        };
        Ok(Self {
            encoding: declared
                .or_else(|| (Encoding::utf8_valid_up_to(bytes) == bytes.len()).then_some(UTF_8)),
            has_bom: declared.is_some(),
            cr_endings: ends_lines_with_cr(bytes, UTF_8),
            text,
        })
    }

    /// The whole text, with its BOM and its own line endings.
    pub(in crate::fs) fn text(&self) -> &[u8] {
        &self.text
    }

    /// What to search and change, given the pieces of text that are to be found in it.
    ///
    /// That is what a read shows: no BOM, and LF where lines end in CR alone. A caller that quotes
    /// the BOM or a CR, as a diff by git does, has seen the real bytes and gets those.
    pub(in crate::fs) fn body<'q>(
        &self,
        mut quoted: impl Iterator<Item = &'q [u8]> + Clone,
    ) -> Body<'_> {
        let bom = self.has_bom && !quoted.clone().any(|text| text.starts_with(BOM));
        let cr_endings = self.cr_endings && !quoted.any(|text| text.contains(&b'\r'));
        let mut bytes = Cow::Borrowed(&self.text[if bom { BOM.len() } else { 0 }..]);
        if cr_endings {
            bytes = from_cr_endings(&bytes).into();
        }
        Body { bytes, bom, cr_endings }
    }

    pub(in crate::fs) fn is_unicode(&self) -> bool {
        self.encoding.is_some()
    }

    /// Refuses text whose bytes in this file's encoding cannot be known.
    pub(in crate::fs) fn check_encodable(&self, path: &impl Display, text: &[u8]) -> Result<()> {
        if !self.is_unicode() && !text.is_ascii() {
            refuse!(
                NOT_TEXT,
                "`{path}` is not Unicode (neither valid UTF-8 nor marked by a BOM), so non-ASCII text cannot be found in \
                 it or put into it. Keep the old and new text to ASCII, or convert the file to UTF-8 first."
            );
        }
        Ok(())
    }

    /// The bytes of `text` in this file's encoding.
    pub(in crate::fs) fn encode(&self, text: Vec<u8>) -> Vec<u8> {
        let Some(utf16) = self.encoding.filter(|&encoding| encoding != UTF_8) else { return text };
        let to_bytes = if utf16 == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        String::from_utf8_lossy(&text).encode_utf16().flat_map(to_bytes).collect()
    }
}

pub(in crate::fs) struct Body<'a> {
    pub(in crate::fs) bytes: Cow<'a, [u8]>,
    bom: bool,
    cr_endings: bool,
}

impl Body<'_> {
    /// The whole text again, with its BOM and its original line endings.
    pub(in crate::fs) fn into_text(self) -> Vec<u8> {
        let mut text = self.bytes.into_owned();
        if self.cr_endings {
            text = to_cr_endings(&text);
        }
        if self.bom {
            text.splice(..0, BOM.iter().copied());
        }
        text
    }
}

/// CR becomes LF. An LF becomes CRLF, so that it still ends a line and can be told from the others.
fn from_cr_endings(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            b'\r' => out.push(b'\n'),
            b'\n' => out.extend_from_slice(b"\r\n"),
            _ => out.push(byte),
        }
    }
    out
}

fn to_cr_endings(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for line in lines(text) {
        out.extend_from_slice(content(line));
        out.extend(ending(line).map(|ending| if ending == b"\n" { b'\r' } else { b'\n' }));
    }
    out
}
