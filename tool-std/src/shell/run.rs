//! A command as the tools see it: its process, and the reports on it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::advice::CommandFacts;
use super::denials::ConnectionCounts;
use super::limits::ShellLimits;
use super::platform::Streams;
use super::process::Process;
use super::proxy::Proxy;
use super::report::CommandReport;
use super::sandbox::{Confinement, Sandbox};
use crate::lock::lock;

/// What stands between a toolbox's commands and the machine.
pub(super) struct Barriers {
    pub(super) sandbox: Option<Arc<Sandbox>>,
    pub(super) proxy: Option<Proxy>,
}

/// How often the network has been denied to the toolbox's commands so far.
pub(super) struct NetworkDenials {
    connections: ConnectionCounts,
    by_proxy: u64,
}

impl Barriers {
    pub(super) fn network_denials(&self) -> NetworkDenials {
        NetworkDenials {
            connections: self
                .sandbox
                .as_deref()
                .map(Sandbox::connection_counts)
                .unwrap_or_default(),
            by_proxy: self.proxy.as_ref().map_or(0, Proxy::refusal_count),
        }
    }
}

pub(super) struct Run {
    pub(super) process: Process,
    pub(super) script: String,
    pub(super) folder: PathBuf,
    pub(super) is_job: bool,
    pub(super) streams: Streams,
    pub(super) confinement: Option<Arc<Confinement>>,
    /// The counts at the last report. `None` once the ending has been reported.
    pub(super) reported: Mutex<Option<NetworkDenials>>,
}

impl Run {
    /// Reports on the command, and consumes its output so far.
    pub(super) fn report(&self, limits: &ShellLimits, barriers: &Barriers) -> CommandReport {
        let mut reported = lock(&self.reported);
        let (snapshot, now) = (self.process.snapshot(), barriers.network_denials());
        let notes = reported.take().map(|before| {
            let refusals = barriers.proxy.iter().flat_map(|it| it.refusals_since(before.by_proxy));
            let facts = CommandFacts {
                limits,
                confinement: self.confinement.as_deref(),
                script: &self.script,
                folder: &self.folder,
                is_job: self.is_job,
                streams: self.streams,
                tried_outside: now.connections.outside > before.connections.outside,
                // A client may fail to connect to `::1`, and then reach its server at `127.0.0.1`.
                found_no_server: now.connections.refused > before.connections.refused
                    && now.connections.accepted == before.connections.accepted,
                refusals: refusals.collect(),
            };
            facts.notes(&snapshot)
        });
        *reported = snapshot.ending.is_none().then_some(now);
        CommandReport::new(snapshot, notes.unwrap_or_default(), self.streams == Streams::Separate)
    }
}
