//! Serves a registry to clients of the Model Context Protocol, of revisions 2026-07-28, 2025-11-25
//! and earlier.
//!
//! ```no_run
//! # async fn serve(tools: tool_core::Registry) -> std::io::Result<()> {
//! tool_core::mcp::Server::new(tools).serve_stdio().await
//! # }
//! ```

mod attached;
mod client;
mod handler;
#[cfg(feature = "mcp")]
mod http;
mod lines;
mod logging;
mod odd_arguments;
mod progress;
mod stdio;
mod translate;

use std::any::Any;
use std::{fmt, io};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::client::Client;
#[cfg(feature = "mcp")]
pub use self::http::{HttpBody, HttpService};
use crate::{Context, Registry};

/// An MCP server for the tools of a registry. Clones shut down together.
///
/// Each call goes through the registry, with its repairs, limits and hooks. Calls run side by side,
/// as the client sends them.
#[derive(Clone)]
pub struct Server {
    tools: Registry,
    name: String,
    version: String,
    instructions: Option<String>,
    values: Context,
    calls: TaskTracker,
    stop_calls: CancellationToken,
    close_connections: CancellationToken,
}

impl Server {
    /// A server that calls itself `tool-core`.
    pub fn new(tools: Registry) -> Self {
        Self {
            tools,
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
            instructions: None,
            values: Context::new(),
            calls: TaskTracker::new(),
            stop_calls: CancellationToken::new(),
            close_connections: CancellationToken::new(),
        }
    }

    /// Sets the name and version that clients show.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// Says how the tools work together. Clients may add it to the model's prompt.
    #[must_use]
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }

    /// Attaches a value to the [`Context`] of every call.
    #[must_use]
    pub fn with_value<T: Any + Send + Sync>(self, value: T) -> Self {
        Self { values: self.values.with_value(value), ..self }
    }

    /// Serves one client on standard input and output, so tools must print to standard error.
    ///
    /// When the input closes, calls get a second to finish. Then the server shuts down, and this
    /// returns. A malformed or oversized message is answered with an error, and serving goes on.
    pub async fn serve_stdio(&self) -> io::Result<()> {
        stdio::serve(self).await
    }

    /// A tower service that speaks Streamable HTTP, at whichever path it is mounted on.
    #[cfg(feature = "mcp")]
    pub fn http_service(&self) -> HttpService {
        HttpService::new(self)
    }

    /// Cancels every call, waits until they have wound up, and closes the clients' streams.
    pub async fn shutdown(&self) {
        self.stop_calls.cancel();
        self.calls.close();
        self.calls.wait().await;
        self.close_connections.cancel();
    }

    /// Above the limit of the arguments, so that the model gets the registry's refusal where it can.
    fn max_message_bytes(&self) -> usize {
        self.tools.limits().max_argument_bytes.saturating_add(1 << 20)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("name", &self.name)
            .field("tools", &self.tools)
            .finish_non_exhaustive()
    }
}
