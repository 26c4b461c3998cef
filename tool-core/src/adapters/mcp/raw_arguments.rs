//! Arguments that rmcp must not parse. They travel beside the request to the registry, as text.
//!
//! Models write arguments that are not an object, such as `null` or a string of JSON, and rmcp would
//! refuse the request where the registry can repair it. And rmcp would build huge arguments several
//! times over, where the registry decodes or refuses them in one pass.

use std::sync::Arc;

use rmcp::ErrorData;

use crate::adapters::outline::Outline;

/// The most values of a message that rmcp gets to parse.
const MAX_VALUES: usize = 50_000;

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
