//! Makes a server's messages readable. rmcp drops one that is not, and its call would wait in vain.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::tool::wording::clip;

/// The code of the error that stands in for an unreadable answer.
pub(super) const UNREADABLE: ErrorCode = ErrorCode(i32::MIN);

/// The message in `text`, or an error for the request that it answers. `None` if it is neither.
pub(super) fn readable(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim_start_matches('\u{feff}');
    if check(text).is_ok() {
        return Some(text.into());
    }
    let text = without_lone_surrogates(text);
    let Err(fault) = check(&text) else { return Some(text.into()) };
    let reason = if fault.is_data() { "it is not JSON-RPC".into() } else { fault.to_string() };
    let error = ErrorData::new(UNREADABLE, reason, None);
    let stand_in = ServerJsonRpcMessage::error(error, Some(answered_request(&text)?));
    Some(json!(stand_in).to_string().into())
}

pub(super) fn explain_refusal(error: &ErrorData) -> String {
    match error.code {
        UNREADABLE => format!("its answer cannot be read: {}", error.message),
        code => format!("it answered with the error {}: {}", code.0, clip(&error.message)),
    }
}

fn check(text: &str) -> serde_json::Result<()> {
    serde_json::from_str::<JsonRpcMessage<Value, IgnoredAny, Value>>(text).map(drop)
}

/// JavaScript writes half of a surrogate pair when it cuts a text within an emoji.
fn without_lone_surrogates(text: &str) -> String {
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        // Each is as long as what it replaces.
        let replacement = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => &escape[..12],
            (Some(0xd800..0xe000), _) => r"\ufffd",
            _ if escape.starts_with(r"\\") => r"\\",
            _ => r"\",
        };
        repaired.extend([before, replacement]);
        rest = &escape[replacement.len()..];
    }
    repaired + rest
}

fn answered_request(text: &str) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Envelope {
        /// A line of a JSON log may have an `id` too.
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
        id: RequestId,
        method: Option<IgnoredAny>,
    }
    // Python writes these numbers, which JSON lacks.
    let text = text.replace("NaN", "0").replace("Infinity", "0");
    let envelope: Envelope = serde_json::from_str(&text).ok()?;
    envelope.method.is_none().then_some(envelope.id)
}
