//! What the host and a script's process say to each other, as lines of JSON.
//!
//! The host sends the [`Script`], and answers each [`Report::Waiting`] with the envelopes of the
//! calls' results. It closes the pipe to stop the script.

use std::io::{self, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::failure::Failure;

#[derive(Serialize, Deserialize)]
pub(super) struct Script {
    pub code: String,
    /// The keys of `tools`.
    pub names: Vec<String>,
    pub max_compute_time: Duration,
    pub max_memory_bytes: usize,
}

/// What the engine tells the host.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    /// The model's code is about to run.
    Started,
    Log(String),
    Call(Request),
    /// The script can do no more until its calls have results.
    Waiting,
    OutOfMemory,
    End(Ending),
}

/// A call that a script has made.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub name: String,
    pub arguments: String,
    pub line: Option<usize>,
}

/// The JSON of what a script returned, if it returned anything.
pub(super) type Ending = Result<Option<String>, Failure>;

pub(super) fn write_line(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)
}
