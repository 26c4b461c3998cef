//! Keeps the converter from escaping characters that a model reads better as they are.
//!
//! It has no setting for that, and would write `snake\_case`, `Vec\<T>` and `C:\\dir`. So each
//! travels through it as one of the code points that Unicode reserves for a program's internal use.

const STAND_INS: [(char, char); 8] = [
    ('_', '\u{FDD0}'),
    ('&', '\u{FDD1}'),
    ('$', '\u{FDD2}'),
    ('*', '\u{FDD3}'),
    ('<', '\u{FDD4}'),
    ('[', '\u{FDD5}'),
    (']', '\u{FDD6}'),
    ('\\', '\u{FDD7}'),
];

pub(super) fn hide(text: &str) -> String {
    text.chars().map(|c| STAND_INS.iter().find(|it| it.0 == c).map_or(c, |it| it.1)).collect()
}

pub(super) fn reveal(text: &str) -> String {
    text.chars().map(|c| STAND_INS.iter().find(|it| it.1 == c).map_or(c, |it| it.0)).collect()
}
