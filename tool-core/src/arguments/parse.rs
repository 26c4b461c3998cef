//! From the text of the arguments to a tree, or to the reason why it is not JSON.
//!
//! The brackets, plain strings and small integers are read here, which is quicker than a serde
//! visitor. Escapes, floats and the wording of errors are left to `serde_json`.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Deserializer, Value};

use super::json::{Json, Member};
use super::settings::Settings;
use crate::tool::wording::clip;

/// A `Value` would read an object with a key that starts so as something else.
const RESERVED: &str = "$serde_json::private::";

/// By byte: a quote, a backslash or a control character.
const ENDS_PLAIN_TEXT: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = byte < 0x20 || byte == b'"' as usize || byte == b'\\' as usize;
        byte += 1;
    }
    table
};

/// Reads JSON within the limits of one call, which all texts that it is given share.
pub(super) struct Parser {
    max_depth: usize,
    max_values: usize,
    values: usize,
    has_secrets: bool,
}

impl Parser {
    #[inline]
    pub fn new(settings: &Settings<'_>) -> Self {
        let Settings { max_depth, has_secrets, .. } = *settings;
        Self { max_depth, max_values: settings.max_values(), values: 0, has_secrets }
    }

    /// Parses a value that has `depth` arrays and objects around it. Broken JSON is explained and
    /// never completed.
    #[inline]
    pub fn parse<'a>(&mut self, text: &'a str, depth: usize) -> Result<Json<'a>, String> {
        let mut reader = Reader { parser: self, text, at: 0, refusal: None };
        match reader.value(depth) {
            Some(value) if reader.peek().is_none() => Ok(value),
            _ => Err(reader.refusal.unwrap_or_else(|| explain(text, self.has_secrets))),
        }
    }
}

/// Parses JSON that is known to be valid.
pub(crate) fn parse_trusted(json: &str) -> Json<'_> {
    Parser::new(&Settings::STRICT).parse(json, 0).unwrap_or_default()
}

/// A value from a schema, such as a default.
pub(crate) fn from_value(value: &Value) -> Json<'static> {
    parse_trusted(&value.to_string()).into_owned()
}

/// Each method gives `None` where the text is not JSON, or once there is a refusal.
struct Reader<'a, 'p> {
    parser: &'p mut Parser,
    text: &'a str,
    at: usize,
    refusal: Option<String>,
}

impl<'a> Reader<'a, '_> {
    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn skip(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[cold]
    #[inline(never)]
    fn refuse<T>(&mut self, reason: impl FnOnce() -> String) -> Option<T> {
        self.refusal = Some(reason());
        None
    }

    #[expect(clippy::inline_always, reason = "a scalar is then built in its place in the tree")]
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Option<Json<'a>> {
        let Parser { max_depth, max_values, values, .. } = *self.parser;
        self.parser.values += 1;
        match self.peek()? {
            _ if values >= max_values => self.refuse(move || {
                format!(
                    "the arguments are over the limit of {max_values} values; send less in one call"
                )
            }),
            b'"' => self.string().map(Json::String),
            b'[' | b'{' if depth >= max_depth => self.refuse(move || too_deep(max_depth)),
            b'[' => self.items(depth + 1).map(Json::Array),
            b'{' => self.members(depth + 1).map(Json::Object),
            _ => self.small_integer().map(Json::Integer).or_else(|| self.word()),
        }
    }

    #[inline(never)]
    fn items(&mut self, depth: usize) -> Option<Vec<Json<'a>>> {
        self.at += 1;
        if self.skip(b']') {
            return Some(Vec::new());
        }
        let mut items = Vec::with_capacity(4);
        loop {
            items.push(self.value(depth)?);
            if !self.skip(b',') {
                return self.skip(b']').then_some(items);
            }
        }
    }

    #[inline(never)]
    fn members(&mut self, depth: usize) -> Option<Vec<Member<'a>>> {
        self.at += 1;
        if self.skip(b'}') {
            return Some(Vec::new());
        }
        let mut members = Vec::with_capacity(4);
        loop {
            self.peek().filter(|&byte| byte == b'"')?;
            let key = self.string()?;
            if key.starts_with(RESERVED) {
                return self
                    .refuse(move || format!("the key `{}` is reserved; remove it", clip(&key)));
            }
            self.skip(b':').then_some(())?;
            members.push((key, self.value(depth)?));
            if !self.skip(b',') {
                break;
            }
        }
        if let Some(key) = repeated_key(&members).map(clip) {
            return self
                .refuse(|| format!("an object has the key `{key}` twice; give each key once"));
        }
        self.skip(b'}').then_some(members)
    }

    #[expect(clippy::inline_always, reason = "the call would cost as much as a short key")]
    #[inline(always)]
    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (start, bytes) = (self.at + 1, self.text.as_bytes());
        // `serde_json` is quicker over a long string, which is also likely to have an escape.
        let head = bytes.get(start..bytes.len().min(start + 64))?;
        match head.iter().position(|&byte| ENDS_PLAIN_TEXT[usize::from(byte)]) {
            Some(length) if head[length] == b'"' => {
                self.at += length + 2;
                self.text.get(start..start + length).map(Cow::Borrowed)
            }
            _ => self.any_string(),
        }
    }

    #[inline(never)]
    fn any_string(&mut self) -> Option<Cow<'a, str>> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut strings = Deserializer::from_str(self.text.get(self.at..)?).into_iter();
        let Text(text) = strings.next()?.ok()?;
        self.at += strings.byte_offset();
        Some(text)
    }

    /// Reads the next value if it is made of up to 18 digits alone.
    #[inline]
    fn small_integer(&mut self) -> Option<i64> {
        let (rest, mut whole, mut length) = (self.text.as_bytes().get(self.at..)?, 0, 0);
        while let Some(digit @ b'0'..=b'9') = rest.get(length).filter(|_| length < 18) {
            (whole, length) = (whole * 10 + i64::from(digit - b'0'), length + 1);
        }
        let is_whole = !rest.get(length).is_some_and(is_in_word);
        (is_whole && (length == 1 || length > 1 && rest[0] != b'0')).then(|| {
            self.at += length;
            whole
        })
    }

    /// Reads `null`, a boolean or any number.
    #[inline(never)]
    fn word(&mut self) -> Option<Json<'a>> {
        let rest = self.text.get(self.at..)?;
        let word = &rest[..rest.bytes().take_while(is_in_word).count()];
        self.at += word.len();
        Some(match word {
            "null" => Json::Null,
            "true" => Json::Boolean(true),
            "false" => Json::Boolean(false),
            _ => {
                let number: serde_json::Number = word.parse().ok()?;
                let Some(float) = number.as_f64() else {
                    // Only with `arbitrary_precision`, which any crate of a build can turn on.
                    return self.refuse(|| format!("the number {} is out of range", clip(word)));
                };
                match number.as_i64() {
                    Some(whole) => Json::Integer(whole),
                    // Most floats are written with fewer digits than an `f64` has.
                    None if word.len() <= 16 => Json::Float(float),
                    None => Json::Digits(word.into()),
                }
            }
        })
    }
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "iterators hand out references")]
fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')
}

#[cold]
pub(super) fn too_deep(limit: usize) -> String {
    format!(
        "the arguments are nested deeper than the limit of {limit} levels; send a flatter value"
    )
}

#[inline]
fn repeated_key<'m>(members: &'m [Member<'_>]) -> Option<&'m str> {
    let mut keys = members.iter().map(|(key, _)| &**key);
    // For a few keys, comparing each pair is quicker than hashing.
    if members.len() <= 16 {
        let came_before = |index, key: &str| {
            members[..index]
                .iter()
                .any(|(other, _)| other.bytes().next() == key.bytes().next() && other == key)
        };
        return keys.enumerate().find(|&(index, key)| came_before(index, key)).map(|(_, key)| key);
    }
    let mut seen = HashSet::new();
    keys.find(|key| !seen.insert(*key))
}

#[cold]
fn explain(text: &str, has_secrets: bool) -> String {
    // The reader has come as far as the error within the limits, so this will too.
    let mut reader = Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let Err(error) = Value::deserialize(&mut reader).and_then(|_| reader.end()) else {
        return "the arguments are not valid JSON. Send one valid JSON object".into();
    };
    let (message, position) =
        (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
    let reason = message.strip_suffix(&position).unwrap_or(&message);
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let near =
        &text[text.ceil_char_boundary(at.saturating_sub(30))..text.floor_char_boundary(at + 20)];
    let place = if has_secrets { position.clone() } else { format!("{position}, near `{near}`") };
    match reason {
        _ if text.trim().is_empty() => {
            "the arguments are empty; send one JSON object, which may be `{}`".into()
        }
        _ if error.is_eof() => format!(
            "the arguments are cut off: the JSON ends unfinished{place}. Send the whole object again"
        ),
        "trailing characters" if text[at..].starts_with('{') => {
            format!("two JSON objects are run together{place}. Send one object for each call")
        }
        "trailing characters" => format!("text follows the JSON{place}. Send the object alone"),
        _ => {
            format!("the arguments are not valid JSON: {reason}{place}. Send one valid JSON object")
        }
    }
}

/// The text with the raw line breaks and tabs in its strings escaped, if it has any.
pub(super) fn escape_line_breaks(text: &str) -> Option<String> {
    let (mut escaped, mut in_string, mut follows_backslash) = (String::new(), false, false);
    for next in text.chars() {
        // After a backslash, a line break could also be meant to continue the line.
        if in_string && !follows_backslash && matches!(next, '\n' | '\r' | '\t') {
            escaped.extend(next.escape_default());
        } else {
            escaped.push(next);
        }
        in_string ^= next == '"' && !follows_backslash;
        follows_backslash = in_string && next == '\\' && !follows_backslash;
    }
    (escaped.len() > text.len()).then_some(escaped)
}
