//! A response's body, read up to a limit and decompressed.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use tool_core::{Context, ToolError};

use super::error::{failure, not_text};

const GZIP_START: &[u8] = b"\x1F\x8B";
/// A server may compress a body twice by accident. More layers than that are refused.
const MAX_LAYERS: usize = 2;
/// How much is decompressed between two checks for cancellation.
const STEP_BYTES: usize = 1024;

/// The start of a body, decompressed.
pub(super) struct Body {
    pub(super) bytes: Vec<u8>,
    pub(super) is_whole: bool,
}

impl Body {
    pub(super) async fn read(
        response: Response,
        limit: usize,
        cx: &Context,
    ) -> Result<Self, ToolError> {
        let (url, layers) = (response.url().clone(), gzip_layers(&response)?);
        if layers == 0 {
            return Self::receive(response, limit).await;
        }
        // Incompressible data grows slightly under gzip.
        let packed_limit = limit.saturating_add(limit / 100 + 1024);
        let packed = Self::receive(response, packed_limit).await?;
        let unpack = move |cx: &Context| {
            let inner = (1..layers).try_fold(packed, |body, _| body.gunzip(packed_limit, cx))?;
            inner.gunzip(limit, cx)
        };
        cx.blocking(unpack).await.map_err(|cause: io::Error| {
            failure(&url, &io::Error::other(format!("its gzip body is damaged ({cause})")))
        })
    }

    async fn receive(mut response: Response, limit: usize) -> Result<Self, ToolError> {
        let (url, mut bytes) = (response.url().clone(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(|error| failure(&url, &error))? {
            let room = limit - bytes.len();
            bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
            if chunk.len() > room {
                return Ok(Self { bytes, is_whole: false });
            }
            // A body that is always ready must not keep the deadline from being noticed.
            tokio::task::coop::consume_budget().await;
        }
        Ok(Self { bytes, is_whole: true })
    }

    /// Decompresses every gzip member. Like the `gzip` command, it ignores padding after the last.
    fn gunzip(self, limit: usize, cx: &Context) -> io::Result<Self> {
        let (mut input, mut bytes) = (Input { rest: &self.bytes, cx }, Vec::new());
        let mut has_more = !input.rest.is_empty();
        while has_more && bytes.len() <= limit {
            let room = ((limit - bytes.len()) as u64).saturating_add(1);
            match GzDecoder::new(&mut input).take(room).read_to_end(&mut bytes) {
                Ok(_) => has_more = input.rest.starts_with(GZIP_START),
                Err(cause) if self.is_whole => return Err(cause),
                Err(_) => break,
            }
        }
        let is_whole = self.is_whole && bytes.len() <= limit;
        bytes.truncate(limit);
        Ok(Self { bytes, is_whole })
    }
}

/// Compressed bytes that run out once the call is cancelled.
///
/// A limit on the output bounds no work, since empty members and blocks produce none.
struct Input<'a> {
    rest: &'a [u8],
    cx: &'a Context,
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.cx.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        Ok(&self.rest[..self.rest.len().min(STEP_BYTES)])
    }

    fn consume(&mut self, amount: usize) {
        self.rest.consume(amount);
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

/// How many times the body was compressed with gzip.
fn gzip_layers(response: &Response) -> Result<usize, ToolError> {
    let values = response.headers().get_all(CONTENT_ENCODING);
    let codings = values.iter().flat_map(|value| value.to_str().unwrap_or_default().split(','));
    let mut layers = 0;
    for coding in codings.map(|coding| coding.trim().to_ascii_lowercase()) {
        match coding.as_str() {
            "gzip" | "x-gzip" if layers < MAX_LAYERS => layers += 1,
            "gzip" | "x-gzip" => return Err(not_text("compressed more than twice")),
            "br" | "zstd" | "deflate" | "compress" | "x-compress" => {
                return Err(not_text(&format!(
                    "compressed with {coding}, which was not asked for"
                )));
            }
            // Servers also put a charset here, or `none`.
            _ => {}
        }
    }
    Ok(layers)
}
