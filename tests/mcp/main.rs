//! The MCP server, as a client of each revision sees it on the wire.

mod asking;
mod client;
mod framing;
mod http;
#[path = "fixture/probes.rs"]
mod probes;
mod search;
mod tools;
