//! From the text of a patch, in either format, to its sections.

use std::borrow::Cow;

use super::model::Section;
use super::reader::Reader;
use super::{envelope, unified};
use crate::fs::error::{Result, refuse};

/// Undoes the damage that a patch can get in transit: a BOM, CRLF throughout, or a lost final
/// newline.
pub(crate) fn normalize(patch: &str) -> Cow<'_, str> {
    let mut patch = Cow::Borrowed(patch.strip_prefix('\u{FEFF}').unwrap_or(patch));
    // In the diff of a CRLF file, the headers still end in LF alone.
    if patch.split_inclusive('\n').all(|line| line.ends_with("\r\n") || !line.ends_with('\n')) {
        patch = patch.replace("\r\n", "\n").into();
    }
    if !patch.ends_with('\n') {
        patch.to_mut().push('\n');
    }
    patch
}

/// Parses a patch that has been through [`normalize`].
pub(crate) fn parse(patch: &str) -> Result<Vec<Section<'_>>> {
    let is_envelope = patch.lines().find_map(|line| {
        envelope::is_marker(line).then_some(true).or(unified::opens(line).then_some(false))
    });
    let sections = if is_envelope == Some(true) && !envelope::only_wraps(patch) {
        envelope::parse(Reader::new(patch))?
    } else {
        unified::parse(Reader::new(patch))?
    };
    if sections.is_empty() {
        refuse!(
            INVALID_INPUT,
            "The patch names no file. Send a unified diff (`--- a/PATH`, `+++ b/PATH`, `@@` hunks), or sections such as \
             `*** Update File: PATH` between `*** Begin Patch` and `*** End Patch`."
        );
    }
    Ok(sections)
}
