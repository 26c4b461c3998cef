//! The tools of each server.

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use crate::DynTool;

/// The background tasks hold it weakly, or they would never end.
pub(super) struct Catalog {
    pub lists: watch::Sender<Vec<Vec<DynTool>>>,
    /// Stops the tasks when the last clone is dropped. Each tool has one.
    pub keep_running: Arc<DropGuard>,
}
