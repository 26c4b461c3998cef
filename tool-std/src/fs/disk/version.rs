//! The version of a file: a hash of its content.

use std::fmt;
use std::io::{self, BufReader, Read, Write};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::time::modified;

/// The first 64 bits of the content's BLAKE3 hash: short enough for a model to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "&str")]
pub(crate) struct Version(u64);

impl Version {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self::from_hasher(blake3::Hasher::new().update(bytes))
    }

    /// A substitute for the hash of a file that is not read. It changes with the size and the
    /// modification time.
    pub(crate) fn of_metadata(metadata: &Metadata) -> Self {
        Self::of(format!("{} {}", metadata.len(), modified(metadata)).as_bytes())
    }

    fn from_hasher(hasher: &blake3::Hasher) -> Self {
        let mut start = [0; 8];
        hasher.finalize_xof().fill(&mut start);
        Self(u64::from_be_bytes(start))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl TryFrom<&str> for Version {
    type Error = std::num::ParseIntError;

    fn try_from(digits: &str) -> Result<Self, Self::Error> {
        u64::from_str_radix(digits, 16).map(Self)
    }
}

/// A reader that hashes the bytes read through it.
pub(crate) struct Hashing<R> {
    source: R,
    hasher: blake3::Hasher,
    ended: bool,
}

impl<R: Read> Hashing<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, hasher: blake3::Hasher::new(), ended: false }
    }

    /// The version of the whole, including what has not been read yet.
    pub(crate) fn finish(self) -> io::Result<Version> {
        self.copy_to(&mut io::sink())
    }

    /// As `finish`, and writes the rest to `target`.
    pub(crate) fn copy_to(mut self, target: &mut dyn Write) -> io::Result<Version> {
        io::copy(&mut BufReader::with_capacity(64 << 10, &mut self), target)?;
        Ok(Version::from_hasher(&self.hasher))
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Bytes that are appended after the end was reached are not part of this version.
        if self.ended || buffer.is_empty() {
            return Ok(0);
        }
        let count = self.source.read(buffer)?;
        self.ended = count == 0;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
