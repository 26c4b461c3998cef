//! The version of a stored format.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Serializes as `N`, and refuses to be read from any other number.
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
            stored if stored == N => Ok(Self),
            stored => Err(D::Error::custom(format_args!(
                "this was stored in version {stored} of the format, and this release reads version {N}; open it with a newer release"
            ))),
        }
    }
}
