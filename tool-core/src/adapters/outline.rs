//! Counts the values of JSON text that may be too large to parse.

use std::ops::Range;

/// The parser gives up at this depth, and says so.
const MAX_DEPTH: usize = 128;

/// What one pass over the text of a message finds. The text need not be valid JSON.
#[derive(Default)]
pub(super) struct Outline {
    pub values: usize,
    /// Where `params.arguments` is; empty unless the message is an MCP call that has them.
    pub arguments: Range<usize>,
    pub values_in_arguments: usize,
}

impl Outline {
    pub fn of(json: &[u8]) -> Self {
        let (mut outline, mut depth, mut in_params) = (Self::default(), 0_usize, false);
        // Where the arguments began, and how many values came before them, until they end.
        let mut open = None;
        let (mut at, mut last_string) = (0, &json[..0]);
        while let Some(&byte) = json.get(at) {
            if depth == 2
                && matches!(byte, b',' | b'}')
                && let Some((start, values_before)) = open.take()
            {
                outline.arguments = start..at;
                outline.values_in_arguments = outline.values - values_before;
            }
            at += 1;
            match byte {
                b'"' => {
                    last_string = string_contents(&json[at..]);
                    at += last_string.len() + 1;
                }
                b':' if depth == 1 => in_params = last_string == b"params",
                b':' if depth == 2 && in_params && last_string == b"arguments" => {
                    open = Some((at, outline.values));
                }
                b'[' | b'{' => {
                    depth += 1;
                    outline.values += usize::from(depth <= MAX_DEPTH);
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => outline.values += 1,
                _ => {}
            }
        }
        outline
    }
}

/// What comes before the closing quote.
fn string_contents(rest: &[u8]) -> &[u8] {
    let mut end = 0;
    while end < rest.len() && rest[end] != b'"' {
        end += if rest[end] == b'\\' { 2 } else { 1 };
    }
    &rest[..end.min(rest.len())]
}
