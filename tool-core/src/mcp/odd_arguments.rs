//! Arguments that are not an object, such as `null` or a string of JSON.
//!
//! Models write these and clients pass them on. rmcp would refuse the request, so they travel
//! beside it to the registry, which repairs them or tells the model what is wrong.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

#[derive(Clone)]
pub(super) struct OddArguments(pub(super) Value);

/// Recognizes an ordinary message without building its values.
#[derive(Deserialize)]
struct Ordinary {
    #[serde(rename = "params")]
    _params: Option<OrdinaryParams>,
}

#[derive(Deserialize)]
#[expect(clippy::zero_sized_map_values, reason = "a set would be read from an array")]
struct OrdinaryParams {
    #[serde(rename = "arguments", default)]
    _arguments: BTreeMap<String, IgnoredAny>,
}

impl OddArguments {
    /// The arguments and the message without them, if it is a call that has such arguments.
    pub(super) fn split_off(json: &[u8]) -> Option<(Self, Value)> {
        serde_json::from_slice::<Ordinary>(json).err()?;
        let mut message: Value = serde_json::from_slice(json).ok()?;
        let arguments = message.get_mut("params")?.as_object_mut()?.remove("arguments")?;
        (message["method"] == "tools/call").then_some((Self(arguments), message))
    }
}
