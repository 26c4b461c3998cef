//! Reads the engine's reports, and holds them to the script's limits.

use std::io::{BufRead, BufReader, Read};
use std::process::ChildStdout;

use super::Limits;
use super::failure::Failure;
use super::log::Log;
use super::protocol::{Ending, Report, Request};

/// What the host must act on.
pub(super) enum Step {
    Started,
    Calls(Vec<Request>),
    /// The script has failed, at a line that only the engine knows.
    Interrupt(Failure),
    End(Ending),
}

/// They end when the engine's process does.
pub(super) struct Steps {
    reports: BufReader<ChildStdout>,
    limits: Limits,
    log: Log,
    calls: usize,
}

impl Steps {
    pub fn new(reports: ChildStdout, limits: Limits, log: Log) -> Self {
        Self { reports: BufReader::new(reports), limits, log, calls: 0 }
    }

    fn next_report(&mut self) -> Option<Report> {
        // A report holds text from the heap, which may grow as it is escaped.
        let max_bytes = self.limits.max_memory_bytes.saturating_mul(2);
        loop {
            let mut line = Vec::new();
            self.reports.by_ref().take(max_bytes as u64).read_until(b'\n', &mut line).ok()?;
            if !line.ends_with(b"\n") {
                return (line.len() == max_bytes).then_some(Report::OutOfMemory);
            }
            // A library of the host's may print something as it is loaded.
            if let Ok(report) = serde_json::from_slice(&line) {
                return Some(report);
            }
        }
    }

    /// The limit that one more call passes, if its batch then has `queued_bytes`.
    fn count_call(&mut self, queued_bytes: usize) -> Option<Failure> {
        self.calls += 1;
        let most = self.limits.max_calls;
        if self.calls > most {
            return Some(Failure::new(format!(
                "it passed its limit of {most} calls; split the job"
            )));
        }
        (queued_bytes > self.limits.max_memory_bytes).then(|| Failure::out_of_memory(&self.limits))
    }
}

impl Iterator for Steps {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let (mut queued, mut queued_bytes) = (Vec::new(), 0);
        Some(loop {
            match self.next_report()? {
                Report::Log(line) => self.log.write(&line),
                Report::Call(request) => {
                    queued_bytes += request.name.len() + request.arguments.len();
                    if let Some(failure) = self.count_call(queued_bytes) {
                        break Step::End(Err(failure.at(request.line)));
                    }
                    queued.push(request);
                }
                Report::Started => break Step::Started,
                Report::Waiting => break Step::Calls(queued),
                Report::OutOfMemory => break Step::Interrupt(Failure::out_of_memory(&self.limits)),
                Report::End(ending) => break Step::End(ending),
            }
        })
    }
}
