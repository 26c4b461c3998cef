//! Times as the stored formats hold them: in nanoseconds since 1970.

use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::fs::Metadata;

pub(crate) fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().try_into().unwrap_or(u64::MAX)
}

pub(crate) fn modified(metadata: &Metadata) -> u64 {
    metadata.modified().map_or(0, |time| nanoseconds(time.into_std()))
}

/// 0 where the file system does not know.
pub(crate) fn created(metadata: &Metadata) -> u64 {
    metadata.created().map_or(0, |time| nanoseconds(time.into_std()))
}
