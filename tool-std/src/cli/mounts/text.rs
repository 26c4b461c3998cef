//! Reads a file of settings.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use tool_core::anyhow::{self, ensure};

const MAX_BYTES: u64 = 16 << 20;

/// UTF-8, or UTF-16 with a byte order mark, which PowerShell writes.
pub(super) fn read(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over the limit of 16 MiB");
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_garbled, "it is not UTF-8; save it as UTF-8");
    Ok(text.into_owned())
}
