//! Typographic quotes, dashes and spaces, which models write as their ASCII equivalents.

use std::iter;

use super::lines::{indentation, trailing_space};

/// The length of the typographic quote, dash or space that `text` starts with, and its ASCII
/// equivalent.
pub(super) fn look_alike(text: &[u8]) -> Option<(usize, u8)> {
    let first = text[..text.len().min(3)].utf8_chunks().next()?.valid().chars().next()?;
    let plain = match first {
        '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => b' ',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => b'-',
        '\u{2018}'..='\u{201B}' => b'\'',
        '\u{201C}'..='\u{201F}' => b'"',
        _ => return None,
    };
    Some((first.len_utf8(), plain))
}

pub(in crate::fs) fn plain_punctuation(text: &str) -> String {
    text.char_indices()
        .map(|(at, c)| look_alike(&text.as_bytes()[at..]).map_or(c, |(_, plain)| plain.into()))
        .collect()
}

/// `new`, with the file's typographic characters restored in the prefix and suffix that it shares
/// with `asked`.
///
/// `asked` is the line that matched `found`, and `new` replaces it. Returns `None` if the two do
/// not differ by look-alikes, or if `new` shares too little to be the same line.
pub(super) fn keep_look_alikes(asked: &[u8], found: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let (indent, space) = (indentation(new), trailing_space(new));
    let [asked, found, new] =
        [asked, found, new].map(|line| Some(str::from_utf8(line).ok()?.trim_matches([' ', '\t'])));
    let (asked, found, new) = (asked?, found?, new?);
    if asked == found || plain_punctuation(asked) != plain_punctuation(found) {
        return None;
    }
    let [asked, found, new] = [asked, found, new].map(|line| line.chars().collect::<Vec<_>>());
    let start = iter::zip(&asked, &new).take_while(|(a, b)| a == b).count();
    let end = iter::zip(asked[start..].iter().rev(), new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    (2 * (start + end) > asked.len()).then(|| {
        let parts = [&found[..start], &new[start..new.len() - end], &found[found.len() - end..]];
        [indent, String::from_iter(parts.concat()).as_bytes(), space].concat()
    })
}
