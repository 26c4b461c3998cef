//! Whether a server is up, as its calls see it and its supervisor sets it.

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use crate::ToolError;

pub(super) const UNAVAILABLE: &str = "server_unavailable";

#[derive(Clone)]
pub(super) enum Status {
    Starting,
    Up(Arc<Connection>),
    /// The supervisor waits before it tries again. The text says what went wrong.
    Down(String),
    ShutDown,
}

#[derive(Clone)]
pub(super) struct Server {
    pub name: Arc<str>,
    status: watch::Sender<Status>,
    first_start: CancellationToken,
}

impl Server {
    pub fn new(name: &str) -> Self {
        let status = watch::Sender::new(Status::Starting);
        Self { name: name.into(), status, first_start: CancellationToken::new() }
    }

    pub fn set(&self, status: Status) {
        self.status.send_replace(status);
        self.first_start.cancel();
    }

    /// Completes when the first attempt to start has ended, in either way.
    pub async fn tried(&self) {
        self.first_start.cancelled().await;
    }

    /// Completes when the list has been read since the last notice that it has changed.
    pub async fn listed(&self) {
        let Status::Up(connection) = self.status.borrow().clone() else { return };
        let mut notices = connection.signals.unread_notices.subscribe();
        let _the_connection_holds_the_sender = notices.wait_for(|count| *count == 0).await;
    }

    /// Completes when a call needs a server that is down.
    pub async fn wanted(&self) {
        self.wait_for(|status| matches!(status, Status::Starting)).await;
    }

    /// The connection for a call. A server that is down is tried again at once.
    pub async fn connection(&self) -> Result<Arc<Connection>, ToolError> {
        self.wait_for(|status| match status {
            Status::Up(connection) => !connection.signals.broken.is_cancelled(),
            _ => true,
        })
        .await;
        self.status.send_if_modified(|status| {
            let is_down = matches!(status, Status::Down(_));
            if is_down {
                *status = Status::Starting;
            }
            is_down
        });
        match self.wait_for(|status| !matches!(status, Status::Starting)).await {
            Status::Up(connection) => Ok(connection),
            // The later lines quote the server's log, which is not for the model.
            Status::Down(reason) => {
                Err(self.unavailable(reason.lines().next().unwrap_or_default()))
            }
            _ => Err(self.unavailable("the host has shut it down")),
        }
    }

    pub fn unavailable(&self, reason: &str) -> ToolError {
        let message = format!(
            "the call did not run, because the MCP server `{}` is not available: {reason}. Try again later, or tell the user",
            self.name
        );
        ToolError::new(UNAVAILABLE, message)
    }

    async fn wait_for(&self, is_reached: impl FnMut(&Status) -> bool) -> Status {
        let mut receiver = self.status.subscribe();
        receiver.wait_for(is_reached).await.map_or(Status::ShutDown, |status| status.clone())
    }
}
