//! What a server's process writes: its messages and its log.

use std::collections::VecDeque;
use std::io;

use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::watch;

use super::event::{EventKind, Reporter};
use super::message;

const LAST_LINES: usize = 8;
const MAX_LOG_LINE_BYTES: usize = 2000;
const PIPE_BYTES: usize = 64 << 10;

/// The end of a log. The channel closes when no process holds the pipes any more.
pub(super) type LastLines = watch::Receiver<VecDeque<String>>;

/// Reads both pipes in the background. The stream has the messages, and all else is the log.
pub(super) fn read(
    output: ChildStdout,
    errors: ChildStderr,
    reporter: &Reporter,
) -> (DuplexStream, LastLines) {
    let (lines, last_lines) = watch::channel(VecDeque::new());
    let log = Log { lines, reporter: reporter.clone() };
    let (writer, messages) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(relay_messages(output, writer, log.clone()));
    tokio::spawn(async move {
        let mut errors = BufReader::new(errors);
        while let Some(line) = next_line(&mut errors, MAX_LOG_LINE_BYTES).await {
            log.add(&line);
        }
    });
    (messages, last_lines)
}

async fn relay_messages(output: ChildStdout, mut writer: DuplexStream, log: Log) -> io::Result<()> {
    let (mut output, mut is_within_line) = (BufReader::with_capacity(PIPE_BYTES, output), false);
    while let Some(bytes) = next_line(&mut output, DEFAULT_MAX_LINE_LENGTH).await {
        let is_cut = bytes.len() == DEFAULT_MAX_LINE_LENGTH && !bytes.ends_with(b"\n");
        if is_cut || is_within_line {
            // rmcp finds the call that an overlong answer is for, and fails it.
            writer.write_all(&bytes).await?;
        } else if let Some(message) = message::readable(String::from_utf8_lossy(&bytes).trim()) {
            writer.write_all(message.as_bytes()).await?;
            writer.write_all(b"\n").await?;
        } else {
            log.add(&bytes[..bytes.len().min(MAX_LOG_LINE_BYTES)]);
        }
        is_within_line = is_cut;
    }
    Ok(())
}

/// A line, or its next `limit` bytes.
async fn next_line(pipe: &mut BufReader<impl AsyncRead + Unpin>, limit: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = pipe.take(limit as u64).read_until(b'\n', &mut bytes).await.ok()?;
    (count > 0).then_some(bytes)
}

#[derive(Clone)]
struct Log {
    lines: watch::Sender<VecDeque<String>>,
    reporter: Reporter,
}

impl Log {
    fn add(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line).trim_end().to_owned();
        if !line.is_empty() {
            self.reporter.report(EventKind::Log, &line);
            self.lines.send_modify(|lines| {
                lines.push_back(line);
                lines.drain(..lines.len().saturating_sub(LAST_LINES));
            });
        }
    }
}
