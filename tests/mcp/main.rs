//! The MCP server, as a client of each revision sees it on the wire.

mod asking;
mod callers;
mod client;
mod framing;
mod http;
mod lists;
#[path = "fixture/probes.rs"]
mod probes;
mod questions;
mod search;
mod tools;
