//! Carries characters and positions through the converter, as code points that Unicode reserves
//! for a program's internal use.
//!
//! The converter would write `snake\_case`, `Vec\<T>` and `C:\\dir`, and has no setting for that,
//! so each such character is replaced by a placeholder. It also reports no source positions, so
//! numbered marks are inserted to track them.

const PLACEHOLDERS: [(char, char); 9] = [
    ('_', '\u{FDD0}'),
    ('&', '\u{FDD1}'),
    ('$', '\u{FDD2}'),
    ('*', '\u{FDD3}'),
    ('<', '\u{FDD4}'),
    ('[', '\u{FDD5}'),
    (']', '\u{FDD6}'),
    ('\\', '\u{FDD7}'),
    ('=', '\u{FDD8}'),
];
/// Encloses a mark's number.
const MARK: char = '\u{FDD9}';
/// Precedes one of these code points if it occurs in the page itself.
const ESCAPE: char = '\u{FDDA}';

pub(super) fn hide(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    for c in text.chars() {
        hidden.extend(('\u{FDD0}'..=ESCAPE).contains(&c).then_some(ESCAPE));
        hidden.push(PLACEHOLDERS.iter().find(|pair| pair.0 == c).map_or(c, |pair| pair.1));
    }
    hidden
}

pub(super) fn mark(number: usize) -> String {
    format!("{MARK}{number}{MARK}")
}

/// The real text of `line`, and the numbers of the marks in it.
pub(super) fn reveal(line: &str) -> (String, Vec<usize>) {
    let (mut text, mut marks) = (String::with_capacity(line.len()), Vec::new());
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ESCAPE => text.extend(chars.next()),
            MARK => {
                let digits: String = chars.by_ref().take_while(|&c| c != MARK).collect();
                marks.extend(digits.parse::<usize>());
            }
            _ => text.push(PLACEHOLDERS.iter().find(|pair| pair.1 == c).map_or(c, |pair| pair.0)),
        }
    }
    (text, marks)
}
