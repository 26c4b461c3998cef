//! What connects a registry to models, clients and other libraries. Each is a feature.

pub(crate) mod conversation;
pub(crate) mod environment;
#[cfg(feature = "mcp-stdio")]
pub mod mcp;
#[cfg(feature = "mcp-client")]
pub mod mcp_client;
pub(crate) mod provider;
#[cfg(feature = "rig-0-44")]
pub mod rig_0_44;
#[cfg(feature = "rmcp-3")]
pub mod rmcp_3;
#[cfg(feature = "scripts")]
pub mod scripts;
pub(crate) mod search;
pub(crate) mod stream;
#[cfg(feature = "__tls")]
pub mod tls;
