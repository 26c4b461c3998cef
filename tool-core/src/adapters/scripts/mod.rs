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
//!
//! A script that is stopped is gone within a second, with its memory and its slot.
//!
//! # Inside a script
//!
//! - The code is the body of an async function, and may be in a Markdown fence. If it is a single
//!   async function, or ends with a call such as `main()`, that function's value is returned.
//! - `tools["get-user"]({..})` calls a tool whose name is not an identifier. Results are not
//!   truncated, and text that holds JSON stays a string. An inner call's id is that of the script,
//!   `#`, and its number.
//! - Calls start once the script has nothing else to run, and it resumes when all have ended. So
//!   `Promise.race` waits for every call. A call without `await` still runs, and a rejected promise
//!   that nothing handles fails the script.
//! - `console.log` adds a line before the returned value, and the log may take half of the result.
//!   If nothing was logged, the value is also the result's data.
//! - An integer past 2^53 is a `BigInt`. A plain number between 2^53 and 2^64 in arguments throws,
//!   as it may have been rounded.
//! - A result with images, attachments or links has a token such as `[media 1]` at the end of its
//!   text, or under the key `$media`. The model gets the media whose tokens are in the output.
//! - There is no `Intl`, `URL` or `TextEncoder`, and a script cannot start another. The stack has 4
//!   MiB, and running out of memory cannot be caught.
//!
//! A tool that is loaded on demand is declared in the search result. The declarations come last in
//! the description, so a client that truncates it, as Claude Code does at 2 KB, keeps the rules.
//!
//! # Error codes
//!
//! - `script_failed`: an uncaught exception, a promise that nothing can settle, or the limit of
//!   memory, stack or calls.
//! - `timeout`: a time limit was reached, or too many other scripts were running.
//! - `denied`: an uncaught denial of an inner call.
//! - `deferred`: an inner call needs an approval that the script cannot wait for. Under a stateless
//!   MCP client that includes a confirmation, and an inner tool's question fails with `cannot_ask`.
//! - `cancelled`: the host cancelled the call, which also cancels the inner calls.
//! - `panic`: the engine crashed or was killed.
//!
//! The error has no line for a thrown value that is not an `Error` or a promise that never settles,
//! and may have none if memory or time ran out. Of more than 50 changing calls, it lists the first
//! and last 25 and counts the others.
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
