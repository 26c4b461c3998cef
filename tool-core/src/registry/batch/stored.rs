//! What stored batches and conversations have in common, and how older ones are read.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use crate::tool::{Context, Principal, StoredCall, ToolCall};

/// Serializes as `N`, and is read from that or an earlier version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version<const N: u32>;

impl<const N: u32> Serialize for Version<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        N.serialize(serializer)
    }
}

impl<'de, const N: u32> Deserialize<'de> for Version<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            stored if (1..=N).contains(&stored) => Ok(Self),
            stored => Err(D::Error::custom(format_args!(
                "this was stored in version {stored} of the format, and this release reads up to version {N}; open it with a newer release"
            ))),
        }
    }
}

/// The principal that stored state belongs to: the first one to run it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Owner(pub Option<Principal>);

impl Owner {
    pub fn admit(&mut self, cx: &Context) -> Result<(), &'static str> {
        match (&self.0, cx.principal()) {
            (None, caller) => self.0 = caller.cloned(),
            (Some(owner), Some(caller)) if owner == caller => {}
            (Some(_), Some(_)) => {
                return Err(
                    "it belongs to another principal; go on with the context of the user who began it",
                );
            }
            (Some(_), None) => {
                return Err(
                    "it belongs to a principal, and the context names none; add the user who began it with `Context::with_principal`",
                );
            }
        }
        Ok(())
    }
}

pub(super) fn keyed_calls<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<ToolCall>, D::Error> {
    Vec::deserialize(stored).map(with_keys)
}

pub(super) fn keyed_call<'de, D: Deserializer<'de>>(
    stored: D,
) -> Result<Option<ToolCall>, D::Error> {
    Ok(with_keys(Vec::from_iter(Option::deserialize(stored)?)).pop())
}

/// Version 1 has no keys. They are made from the calls, so that each resumption gets the same.
fn with_keys(mut calls: Vec<StoredCall<'_>>) -> Vec<ToolCall> {
    if calls.iter().any(|call| call.key.is_none()) {
        let mut content = json!(calls);
        content.sort_all_objects();
        let hash = fnv_1a(content.to_string().as_bytes());
        for (index, call) in calls.iter_mut().enumerate() {
            call.key.get_or_insert_with(|| format!("{hash:032x}-{index}").into());
        }
    }
    calls.into_iter().map(ToolCall::from).collect()
}

/// The standard library's hashes may change from one release of Rust to the next.
fn fnv_1a(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, |hash, &byte| {
        (hash ^ u128::from(byte)).wrapping_mul(0x0100_0000_0000_0000_0000_013b)
    })
}
