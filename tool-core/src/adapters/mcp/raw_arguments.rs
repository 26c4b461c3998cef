//! Arguments that rmcp must not parse. They travel beside the request to the registry, as text.
//!
//! Models write arguments that are not an object, such as `null` or a string of JSON, and rmcp would
//! refuse the request where the registry can repair it. And rmcp would build huge arguments several
//! times over, where the registry decodes or refuses them in one pass.

use std::ops::Range;
use std::sync::Arc;

use rmcp::ErrorData;

/// The most values of a message that rmcp gets to parse.
const MAX_VALUES: usize = 50_000;
/// The parser gives up at this depth, and says so.
const MAX_DEPTH: usize = 128;

#[derive(Clone)]
pub(super) struct RawArguments(pub(super) Arc<str>);

impl RawArguments {
    /// Takes such arguments out of a message, and leaves `{}` in their place. It refuses a batch,
    /// and a message that has too many values elsewhere.
    pub(super) fn split_off(json: &mut Vec<u8>) -> Result<Option<Self>, ErrorData> {
        if json.trim_ascii_start().starts_with(b"[") {
            let cause = "this server takes no batches; send each message by itself";
            return Err(ErrorData::invalid_request(cause, None));
        }
        let outline = Outline::of(json);
        let stays_raw = |text: &&str| outline.values > MAX_VALUES || !text.starts_with('{');
        let text = str::from_utf8(&json[outline.arguments.clone()]).ok().map(str::trim_ascii);
        let raw =
            text.filter(|text| !text.is_empty()).filter(stays_raw).map(|text| Self(text.into()));
        let taken = if raw.is_some() { outline.values_in_arguments } else { 0 };
        if outline.values - taken > MAX_VALUES {
            let cause = format!(
                "the message has more than {MAX_VALUES} values outside a tool's arguments; send less"
            );
            return Err(ErrorData::invalid_request(cause, None));
        }
        if raw.is_some() {
            json.splice(outline.arguments, *b"{}");
        }
        Ok(raw)
    }
}

/// What one pass over the text of a message finds. The text need not be valid JSON.
#[derive(Default)]
struct Outline {
    values: usize,
    /// Where `params.arguments` is; empty if the message has none.
    arguments: Range<usize>,
    values_in_arguments: usize,
}

impl Outline {
    fn of(json: &[u8]) -> Self {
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
