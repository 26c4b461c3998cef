//! Uses the tools of MCP servers, over stdio or Streamable HTTP, in revision 2026-07-28, 2025-11-25
//! or an earlier one.
//!
//! ```no_run
//! use tool_core::Registry;
//! use tool_core::mcp_client::{McpClient, ServerConfig};
//!
//! # async fn mount() -> anyhow::Result<()> {
//! let git = ServerConfig::stdio("git", "uvx", ["mcp-server-git"]);
//! let client = McpClient::connect([git], |event| eprintln!("{event}")).await;
//!
//! let mut tools = Registry::new();
//! tools.register_all(client.tools())?;
//! // Run your agent, then:
//! client.shutdown().await;
//! # Ok(())
//! # }
//! ```

mod call;
mod caller;
mod catalog;
mod child;
mod client;
mod config;
mod connection;
mod definition;
mod elicit;
mod environment;
mod event;
mod handler;
mod http;
mod http_client;
mod listing;
mod message;
mod names;
mod open_call;
mod output;
mod paused;
mod publisher;
mod redirect;
mod rounds;
mod routing;
mod status;
mod supervisor;
mod tasks;

pub use self::client::McpClient;
pub use self::config::ServerConfig;
pub use self::event::{Event, EventKind};
