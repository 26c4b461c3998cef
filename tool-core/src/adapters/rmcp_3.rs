//! A registry's tools as routes of an [rmcp](https://docs.rs/rmcp/3) 3 server, beside its own.
//!
//! ```
//! use rmcp::handler::server::router::tool::ToolRouter;
//! use tool_core::{Registry, rmcp_3};
//!
//! fn all_routes<S: Send + Sync + 'static>(own: ToolRouter<S>, moved: &Registry) -> ToolRouter<S> {
//!     own + rmcp_3::router(moved)
//! }
//! ```

pub use crate::adapters::mcp::routes::{Routes, router};
