//! A file's content, named by its hash.

use std::fmt;
use std::io::{self, Read};

/// The first 64 bits of the content's BLAKE3 hash: short enough for a model to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::fs) struct Version(u64);

impl Version {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self::from_hasher(blake3::Hasher::new().update(bytes))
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

/// A reader that hashes what passes.
pub(super) struct Hashing<R> {
    source: R,
    hasher: blake3::Hasher,
    ended: bool,
}

impl<R: Read> Hashing<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, hasher: blake3::Hasher::new(), ended: false }
    }

    /// The version of the whole, including what has not been read yet.
    pub(super) fn finish(mut self) -> io::Result<Version> {
        io::copy(&mut self, &mut io::sink())?;
        Ok(Version::from_hasher(&self.hasher))
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // What is appended after the end was seen is no part of this version.
        if self.ended || buffer.is_empty() {
            return Ok(0);
        }
        let count = self.source.read(buffer)?;
        self.ended = count == 0;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
