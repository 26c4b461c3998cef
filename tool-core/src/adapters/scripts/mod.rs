//! Lets a model call a registry's tools from JavaScript, so that only what it needs comes back.
//!
//! ```
//! use tool_core::scripts::RunScript;
//! use tool_core::{Registry, ToolCall, serde_json::json, tool, tools};
//!
//! /// Gives the price of an item.
//! #[tool(read_only)]
//! async fn price(item: &str) -> usize {
//!     item.len()
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> anyhow::Result<()> {
//! let mut tools = Registry::new();
//! tools.register_all(tools![Price, RunScript::new()])?;
//!
//! let code = "return await tools.price({item: 'tea'}) + await tools.price({item: 'milk'})";
//! let result = tools.execute(&ToolCall::from_value("run_script", &json!({"code": code}))).await;
//! assert_eq!(result.text(), "7");
//! # Ok(())
//! # }
//! ```
//!
//! The engine is QuickJS. Each script runs in a process of its own, which is the host's executable,
//! started again and taken over before `main`.
#![expect(clippy::doc_markdown, reason = "QuickJS is a name")]

mod budget;
mod calls;
mod changes;
mod declarations;
mod engine;
mod failure;
mod limits;
mod log;
mod media;
mod process;
mod protocol;
mod run;
mod source;
mod steps;
mod tool;

pub use calls::is_in_script;
pub use declarations::declarations;
pub use limits::Limits;
pub use tool::{RunScript, is_script};
