//! Serves a registry to clients of the Model Context Protocol, of revisions 2026-07-28, 2025-11-25
//! and earlier.
//!
//! ```no_run
//! # async fn serve(tools: tool_core::Registry) -> std::io::Result<()> {
//! tool_core::mcp::Server::new(tools).serve_stdio().await
//! # }
//! ```

mod attached;
mod budget;
mod call;
mod caller;
mod client;
mod elicit;
mod handler;
#[cfg(feature = "mcp")]
mod http;
mod lines;
mod logging;
mod progress;
mod raw_arguments;
mod reservation;
mod round;
#[cfg(feature = "rmcp-3")]
pub(crate) mod routes;
mod server;
mod state;
mod stdio;
mod translate;

pub use self::budget::Budget;
pub use self::client::Client;
#[cfg(feature = "mcp")]
pub use self::http::{HttpBody, HttpService};
pub use self::server::Server;
pub use crate::Principal;
