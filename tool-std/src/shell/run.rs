//! A command as the tools see it: its process, and the reports on it.

use std::sync::Mutex;

use super::advice::CommandFacts;
use super::launcher::{Denials, Launcher};
use super::lock;
use super::process::Process;
use super::report::Report;

pub(super) struct Run {
    pub(super) process: Process,
    pub(super) script: String,
    pub(super) is_job: bool,
    pub(super) on_terminal: bool,
    /// The sandbox's counts at the last report. `None` once the ending has been reported.
    pub(super) reported: Mutex<Option<Denials>>,
}

impl Run {
    /// Reports on the command, and consumes its output so far.
    pub(super) fn report(&self, launcher: &Launcher) -> Report {
        let mut reported = lock(&self.reported);
        let (snapshot, now) = (self.process.snapshot(), launcher.denials());
        let notes = reported.take().map(|before| {
            let facts = CommandFacts {
                limits: &launcher.limits,
                script: &self.script,
                is_job: self.is_job,
                on_terminal: self.on_terminal,
                tried_outside: now.connections.outside > before.connections.outside,
                // A client may fail to connect to `::1`, and then reach its server at `127.0.0.1`.
                found_no_server: now.connections.refused > before.connections.refused
                    && now.connections.accepted == before.connections.accepted,
                refusals: launcher.refusals_since(&before),
            };
            facts.notes(&snapshot)
        });
        *reported = snapshot.ending.is_none().then_some(now);
        Report::new(snapshot, notes.unwrap_or_default(), !self.on_terminal)
    }
}
