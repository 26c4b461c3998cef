//! What connects a registry to models, clients and other libraries. Each is a feature.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "contract")]
pub mod contract;
#[cfg(feature = "conversation")]
pub(crate) mod conversation;
pub(crate) mod environment;
pub(crate) mod image_file;
#[cfg(any(feature = "mcp-stdio", feature = "mcp-client", feature = "scripts"))]
mod lock;
#[cfg(feature = "mcp-stdio")]
pub mod mcp;
#[cfg(feature = "mcp-client")]
pub mod mcp_client;
#[cfg(any(feature = "mcp-stdio", feature = "streams"))]
#[cfg_attr(not(feature = "mcp-stdio"), allow(dead_code))]
mod outline;
#[cfg(any(feature = "mcp-stdio", feature = "scripts"))]
#[cfg_attr(not(feature = "mcp-stdio"), expect(dead_code))]
mod pool;
#[cfg(feature = "providers")]
pub(crate) mod provider;
mod registry_methods;
#[cfg(feature = "rig-0-44")]
pub mod rig_0_44;
#[cfg(feature = "rmcp-3")]
pub mod rmcp_3;
#[cfg(feature = "scripts")]
pub mod scripts;
#[cfg(feature = "search")]
mod search;
#[cfg(feature = "streams")]
pub(crate) mod stream;
#[cfg(feature = "__tls")]
pub mod tls;
