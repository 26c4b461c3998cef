//! One uniform change of indentation, from the text that was asked for to the text in the file.
//!
//! That is the same added or removed indent on every line, or tabs for 2, 4 or 8 spaces.

use std::borrow::Cow;

use super::lines::{indentation, is_blank};

/// Every new line grows by the shift, so it needs a bound.
const MAX_SHIFT: usize = 128;
const TAB_WIDTHS: [usize; 3] = [2, 4, 8];

#[derive(Clone, Default)]
pub(in crate::fs) enum Reindent {
    #[default]
    Keep,
    Add(Vec<u8>),
    Remove(Vec<u8>),
    SpacesToTabs(usize),
    TabsToSpaces(usize),
}

impl Reindent {
    /// The change that turns each `old` line into its `found` line and that suits each `new` line.
    ///
    /// There is none if `found` is `new` already: a repeated edit must not shift the lines again.
    pub(in crate::fs) fn between<'a>(
        old: impl Iterator<Item = &'a [u8]>,
        found: impl Iterator<Item = &'a [u8]>,
        new: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Self> {
        let (found, new): (Vec<_>, Vec<_>) = (found.collect(), new.collect());
        if found
            .iter()
            .map(|line| line.trim_ascii_end())
            .eq(new.iter().map(|line| line.trim_ascii_end()))
        {
            return None;
        }
        let pairs: Vec<_> = old
            .zip(found)
            .filter(|(old, _)| !is_blank(old))
            .map(|(old, found)| (indentation(old), indentation(found)))
            .collect();
        let &(first_old, first_found) = pairs.first()?;
        let shifts = [
            first_found
                .strip_suffix(first_old)
                .filter(|extra| extra.len() <= MAX_SHIFT)
                .map(|extra| Self::Add(extra.to_vec())),
            first_old.strip_suffix(first_found).map(|extra| Self::Remove(extra.to_vec())),
        ];
        let conversions = TAB_WIDTHS
            .into_iter()
            .flat_map(|width| [Self::SpacesToTabs(width), Self::TabsToSpaces(width)]);
        let change = conversions
            .filter(|_| pairs.iter().any(|(old, found)| old != found))
            .chain(shifts.into_iter().flatten())
            .find(|change| {
                pairs.iter().all(|&(old, found)| change.map(old).as_deref() == Some(found))
            })?;

        // A new line may mix tabs and spaces only if the file does.
        let mixes = |indent: &[u8]| indent.contains(&b' ') && indent.contains(&b'\t');
        let file_mixes = pairs.iter().any(|(_, found)| mixes(found));
        let suits = |line| {
            change.map(indentation(line)).is_some_and(|indent| file_mixes || !mixes(&indent))
        };
        new.into_iter().filter(|line| !is_blank(line)).all(suits).then_some(change)
    }

    fn map<'a>(&self, indent: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let only = |space| indent.iter().all(|&byte| byte == space);
        match *self {
            Self::Keep => Some(indent.into()),
            Self::Add(ref extra) => Some([extra, indent].concat().into()),
            Self::Remove(ref extra) => indent.strip_prefix(extra.as_slice()).map(Cow::from),
            Self::SpacesToTabs(width) => (only(b' ') && indent.len().is_multiple_of(width))
                .then(|| vec![b'\t'; indent.len() / width].into()),
            Self::TabsToSpaces(width) => {
                only(b'\t').then(|| vec![b' '; indent.len() * width].into())
            }
        }
    }

    /// Appends `line` with its indentation changed. A blank line stays as it is.
    pub(super) fn push(&self, out: &mut Vec<u8>, line: &[u8]) {
        let indent = indentation(line);
        let changed = self.map(indent).filter(|_| !is_blank(line));
        out.extend_from_slice(changed.as_deref().unwrap_or(indent));
        out.extend_from_slice(&line[indent.len()..]);
    }
}
