//! Text as people save it.

use std::io::{self, Read};

use anyhow::Context as _;

use super::output::wrong_usage;
use crate::Context;

/// Reads UTF-8, or the UTF-16 that PowerShell writes.
pub(super) fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => {
            String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
        }
        _ => None,
    };
    match bytes {
        [0xff, 0xfe, text @ ..] => utf16(text, u16::from_le_bytes),
        [0xfe, 0xff, text @ ..] => utf16(text, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, text @ ..] | text => str::from_utf8(text).ok().map(str::to_owned),
    }
}

pub(super) async fn read_arguments(limit: usize, cx: &Context) -> anyhow::Result<String> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // The read cannot be interrupted, and on the runtime's pool it would hold up the exit.
    std::thread::Builder::new().spawn(move || {
        let (mut input, mut bytes) =
            (io::stdin().take((limit as u64).saturating_add(1)), Vec::new());
        sender.send(input.read_to_end(&mut bytes).map(|_| bytes))
    })?;
    let read = cx.unless_cancelled(receiver).await.context("interrupted")??;
    let bytes = read.context("cannot read standard input")?;
    anyhow::ensure!(
        bytes.len() <= limit,
        "the arguments are over the limit of {limit} bytes; send less in one call"
    );
    decode(&bytes).ok_or_else(|| wrong_usage("the arguments are not UTF-8; save them as UTF-8"))
}
