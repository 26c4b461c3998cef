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
//!
//! # What is passed on
//!
//! - A name becomes `SERVER__TOOL`, with `_` for each character that providers refuse. One that
//!   would clash or exceed 64 characters ends in a stable hash.
//! - A definition keeps its title, icons, `_meta` and output schema. Arguments are repaired here
//!   and checked by the server. A remote `$ref` is never fetched.
//! - The list is read again when the server reports a change, after its `ttlMs` (at least 10 s),
//!   and every 5 minutes. Tools that are meant only for an MCP app are left out. So is, over HTTP,
//!   a tool with an invalid `x-mcp-header`, with only a `tracing` warning. A tool that requires a
//!   task is listed, but its calls fail.
//! - A result keeps its content, structured content and `_meta`, and an error its text and data.
//!   Structured content is not checked against the output schema, and is added to the text unless
//!   that repeats it. Images are not scaled. A model sees the text of a resource, and a note for
//!   audio and other files. A gateway's client gets the original kinds of content, with the texts
//!   joined and without `annotations`.
//! - Blocks for the user alone are kept from the model, in the output's
//!   `meta()["tool-core/userContent"]`. A gateway sends them last, with their `annotations`. A
//!   failed call drops them.
//! - A request's `_meta` passes through a gateway, except for the keys that describe the
//!   connection.
//! - Progress and cancellation use the call's context. A timeout cancels the request too, and the
//!   outcome of a changing call is then unknown.
//!
//! # Questions
//!
//! A server's questions go to the context's asker, prefixed with the server's name. An omitted form
//! field gets its default. A call may have 20 rounds of `input_required`.
//!
//! Before 2026-07-28, a question over stdio does not identify its call. It is refused while several
//! calls to that server are running, since it could reach the wrong user.
//!
//! While a gateway waits for a stateless client's answer, it keeps the call open for 15 minutes. A
//! later answer, or one sent to another replica, starts a new call. Beyond 1,024 such calls to a
//! server, the principal who has the most loses the oldest.
//!
//! # When a server fails
//!
//! A server that exits or cannot be reached is restarted at the next call, or after a delay that
//! doubles from 1 s to 5 minutes. Its tools stay listed meanwhile. The same happens if it sends
//! over 5,000 requests in a minute, besides one for each call, or if an answer or a cancellation
//! still cannot be written to it 10 s after the earlier calls have ended.
//!
//! A call is repeated only after `input_required`, an expired HTTP session, a redirect within the
//! server's origin, or error -32020. It fails with `invalid_input` if the server refused the
//! arguments or their size, and with `tool_error` if the tool failed.
//!
//! An answer that is not valid JSON-RPC gives `unknown_outcome`. Over stdio, if its id cannot be
//! found, as after a `print` without a newline, the call times out. An unpaired surrogate, or
//! invalid UTF-8 over stdio, becomes U+FFFD. In an HTTP answer that is not an event stream, an
//! unpaired surrogate gives `unknown_outcome`.
//!
//! # Stopping servers
//!
//! [`McpClient::shutdown`] closes each server's input, sends `SIGTERM` to its process group within
//! 1.5 s, and `SIGKILL` 1.5 s later. Dropping the client and all its tools does the same in the
//! background. On Unix, if the host is killed, a `/bin/sh` watchdog sends the two signals, after 1
//! s and 3 s.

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
