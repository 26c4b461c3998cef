//! What depends on who calls a server's tool: a host's model, or the client of a gateway.

use serde_json::{Map, Value, json};

use crate::__private::mcp_result::Reader;
use crate::Context;
#[cfg(feature = "mcp-stdio")]
use crate::adapters::mcp::Client;

/// The start of the keys in `_meta` that describe one connection of 2026-07-28.
pub(super) const RESERVED: &str = "io.modelcontextprotocol/";
pub(super) const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// The `_meta` of a call: what a gateway's client sent, and how the user can be asked.
pub(super) fn meta(cx: &Context) -> Map<String, Value> {
    let (mut meta, modes) = (Map::new(), ["form", "url"].into_iter().filter(|_| cx.has_asker()));
    #[cfg(feature = "mcp-stdio")]
    let modes = {
        let client = cx.value::<Client>();
        meta.extend(client.into_iter().flat_map(|client| client.meta().clone()));
        meta.retain(|key, _| !key.starts_with(RESERVED));
        modes.filter(move |mode| client.is_none_or(|client| client.can_elicit(mode)))
    };
    let modes: Map<_, _> = modes.map(|mode| (mode.into(), json!({}))).collect();
    if !modes.is_empty() {
        meta.insert(CAPABILITIES.into(), json!({"elicitation": modes}));
    }
    meta
}

#[cfg_attr(not(feature = "mcp-stdio"), expect(unused_variables))]
pub(super) fn reader(cx: &Context) -> Reader {
    #[cfg(feature = "mcp-stdio")]
    if cx.value::<Client>().is_some() {
        return Reader::McpClient;
    }
    Reader::Model
}
