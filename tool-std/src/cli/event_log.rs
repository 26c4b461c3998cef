//! `--events FILE`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::{self, Sender};
use tokio::task::spawn_blocking;
use tool_core::Registry;
use tool_core::anyhow::{self, Context};
use tool_std::Event;

use crate::lock::lock;
use crate::output::note;

/// Appends each event to a file, as one line of JSON.
#[derive(Clone)]
pub struct EventLog {
    file: Arc<Mutex<File>>,
    path: PathBuf,
    failure: String,
    last_error: Arc<Mutex<Option<io::ErrorKind>>>,
}

impl EventLog {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let failure = format!("cannot write events to `{}`", path.display());
        let file = File::options().append(true).create(true).open(path).context(failure.clone())?;
        // With a handler, a write past the limit on file sizes fails and does not end the process.
        #[cfg(unix)]
        drop(tokio::signal::unix::signal(libc::SIGXFSZ.into())?);
        Ok(Self {
            file: Arc::new(file.into()),
            path: path.into(),
            failure,
            last_error: Arc::default(),
        })
    }

    /// A subscriber whose events are written before the model is told that they were sent.
    pub fn subscriber(&self, tools: &mut Registry) -> Sender<Event> {
        let (subscriber, events) = mpsc::channel(1);
        let (log, events) = (self.clone(), Arc::new(tokio::sync::Mutex::new(events)));
        tools.add_middleware(move |call, next| {
            let (log, events) = (log.clone(), Arc::clone(&events));
            async move {
                if call.name() != "dispatch_event" {
                    return next.run().await;
                }
                // One call at a time, so that the event in the queue is this call's own.
                let mut events = events.lock().await;
                let output = next.run().await?;
                if let Ok(event) = events.try_recv() {
                    let written = spawn_blocking(move || log.write(&event)).await;
                    written.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
                        format!(
                            "The event could not be written, so nobody got it: {error}. Tell the \
                             user, or send it again later."
                        )
                    })?;
                }
                Ok(output)
            }
        });
        subscriber
    }

    fn write(&self, event: &Event) -> io::Result<()> {
        let line = serde_json::to_string(event)? + "\n";
        append_whole(&lock(&self.file), &self.path, line.as_bytes()).inspect_err(|error| {
            note(format_args!("warning: {}: {error}", self.failure));
            *lock(&self.last_error) = Some(error.kind());
        })
    }

    /// Fails if any event could not be written.
    pub fn close(self) -> anyhow::Result<()> {
        let last_error = *lock(&self.last_error);
        last_error.map_or(Ok(()), |kind| Err(io::Error::from(kind)).context(self.failure))
    }
}

/// Appends all of `line`, or nothing.
fn append_whole(mut file: &File, path: &Path, line: &[u8]) -> io::Result<()> {
    // Several processes may share the file. A pipe or a device has no lock, and no length either.
    let _not_lockable = file.lock();
    let written = file.metadata().and_then(|before| {
        // A writer that was killed may have left half a line, which must not swallow this one.
        let is_torn = before.len() > 0 && last_byte(path).is_ok_and(|byte| byte != b'\n');
        let separator: &[u8] = if is_torn { b"\n" } else { b"" };
        file.write_all(&[separator, line].concat()).inspect_err(|_| {
            let _has_no_length = file.set_len(before.len());
        })
    });
    let _not_locked = file.unlock();
    written
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let (mut file, mut byte) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte)?;
    Ok(byte[0])
}
