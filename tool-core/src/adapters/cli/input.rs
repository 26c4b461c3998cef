//! Text as people save it: UTF-8, or the UTF-16 with a byte order mark that PowerShell writes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context as _, ensure};

use super::output::wrong_usage;
use crate::Context;

const MAX_FILE_BYTES: usize = 16 << 20;

/// Reads a file of settings or a contract.
pub fn read_file(path: &Path) -> anyhow::Result<String> {
    read(File::open(path)?, MAX_FILE_BYTES)
}

pub(super) async fn read_arguments(limit: usize, cx: &Context) -> anyhow::Result<String> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // The read cannot be interrupted, and on the runtime's pool it would hold up the exit.
    std::thread::Builder::new().spawn(move || sender.send(read(io::stdin(), limit)))?;
    let text = cx.unless_cancelled(receiver).await.context("interrupted")??;
    text.context("cannot read the arguments from standard input")
}

fn read(source: impl Read, limit: usize) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= limit, "it is over the limit of {limit} bytes; make it smaller");
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_garbled, wrong_usage("it is not UTF-8; save it as UTF-8"));
    Ok(text.into_owned())
}
