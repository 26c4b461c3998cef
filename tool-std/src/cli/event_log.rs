//! `--events FILE`.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tool_core::anyhow::{self, Context};
use tool_std::Event;

use crate::output::note;

/// Appends each event to a file, as one line of JSON.
pub struct EventLog {
    close: oneshot::Sender<()>,
    writer: JoinHandle<anyhow::Result<()>>,
}

impl EventLog {
    pub fn open(path: &Path) -> anyhow::Result<(Self, mpsc::Sender<Event>)> {
        let failure = format!("cannot write events to `{}`", path.display());
        let mut file =
            File::options().append(true).create(true).open(path).context(failure.clone())?;
        let (sender, mut events) = mpsc::channel(1024);
        let (close, mut closed) = oneshot::channel();
        let writer = tokio::spawn(async move {
            loop {
                let event: Event = tokio::select! {
                    // Whatever is queued is written before the log closes.
                    biased;
                    Some(event) = events.recv() => event,
                    _ = &mut closed => return Ok(()),
                };
                let line = serde_json::to_string(&event)? + "\n";
                if let Err(error) = file.write_all(line.as_bytes()) {
                    // A server may run long after this, and fails only when it ends.
                    note(format_args!(
                        "warning: {failure}: {error}. This and later events are lost"
                    ));
                    return Err(error).context(failure);
                }
            }
        });
        Ok((Self { close, writer }, sender))
    }

    pub async fn close(self) -> anyhow::Result<()> {
        drop(self.close);
        self.writer.await?
    }
}
