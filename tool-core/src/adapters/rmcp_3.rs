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
//!
//! Progress, cancellation, attachments, output schemas and questions to the user work as on
//! `mcp::Server`, and Gemini CLI's extra key `wait_for_previous` is dropped. Sessions, and the
//! limits on messages and connections, are those of your transport. `logging/setLevel` goes to your
//! handler, and a session client gets a tool's log messages from `info` up. After a change to the
//! registry, build the router again.
//!
//! # Moving a tool
//!
//! You can change the attribute first and the signature later.
//!
//! | Left in the signature | What happens |
//! |---|---|
//! | `Parameters<Args>` | The fields of `Args` are the keys. Under a type alias, it is an error that says what to write |
//! | `JsonObject` | It is one key, like any other map. For all the arguments, add `#[arg(flatten)]` |
//! | `CallToolResult` | `error(..)` is a failure, and content and structured content are passed on. A block loses its `annotations` and `_meta`, unless it is for the user alone. An embedded resource becomes an attachment, which only MCP clients get |
//! | `ContentBlock`, or a `Vec` of them | They are the content |
//! | `Json<T>` | The data is the `T`, with its schema. This needs the feature `rmcp-3` |
//! | `ErrorData`, as the `Err` or alone | A failed call whose message the model reads. In rmcp it is a protocol error |
//! | `InputRequiredResult` | The call fails, with a message that says to use `Context::ask` |
//! | `annotations(..)`, or an extractor without `#[context]` | A compile error that says what to write |
//!
//! For `Extension<Parts>`, write `#[context] head: &Parts`. Its `extensions` have what your HTTP
//! layer attached, and hooks find it as `cx.value::<Parts>()`.
//!
//! # A list for each caller
//!
//! rmcp's router has one list for everyone. To give each caller the tools that a visibility hook
//! shows them, use [`Routes`] in its place:
//!
//! ```
//! use rmcp::handler::server::{router::tool::ToolRouter, tool::ToolCallContext};
//! use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams};
//! use rmcp::{ErrorData, RoleServer, ServerHandler, service::RequestContext};
//!
//! struct Shop {
//!     own: ToolRouter<Self>,
//!     // From `Routes::new(&registry)`.
//!     moved: tool_core::rmcp_3::Routes,
//! }
//!
//! // Keep your `#[tool_handler(router = self.own)]` on this block.
//! impl ServerHandler for Shop {
//!     async fn list_tools(
//!         &self,
//!         _: Option<PaginatedRequestParams>,
//!         request: RequestContext<RoleServer>,
//!     ) -> Result<ListToolsResult, ErrorData> {
//!         let tools = [self.own.list_all(), self.moved.list_for(&request)];
//!         Ok(ListToolsResult::with_all_items(tools.concat()))
//!     }
//!
//!     async fn call_tool(
//!         &self,
//!         params: CallToolRequestParams,
//!         request: RequestContext<RoleServer>,
//!     ) -> Result<CallToolResponse, ErrorData> {
//!         if self.own.has_route(&params.name) {
//!             return self.own.call(ToolCallContext::new(self, params, request)).await;
//!         }
//!         self.moved.call_for(params, &request).await
//!     }
//! }
//! ```

pub use crate::adapters::mcp::routes::{Routes, router};
