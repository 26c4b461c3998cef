//! How the stored formats hold a name: as a string, or as an array of bytes if it is not UTF-8.

use std::ffi::{OsStr, OsString};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn serialize<S: Serializer>(
    name: &impl AsRef<OsStr>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match name.as_ref().to_str() {
        Some(text) => text.serialize(serializer),
        None => name.as_ref().as_encoded_bytes().serialize(serializer),
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: From<OsString>>(
    deserializer: D,
) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Name {
        Text(String),
        Bytes(Vec<u8>),
    }
    Ok(T::from(match Name::deserialize(deserializer)? {
        Name::Text(text) => text.into(),
        #[cfg(unix)]
        Name::Bytes(bytes) => std::os::unix::ffi::OsStringExt::from_vec(bytes),
        #[cfg(not(unix))]
        Name::Bytes(bytes) => OsString::from(String::from_utf8(bytes).unwrap_or_default()),
    }))
}
