//! Checks tools, and finds the edits that break their callers.
//!
//! ```
//! use tool_core::contract::{Contract, Verdict, check_calls, diff};
//! use tool_core::{Registry, tool};
//!
//! /// Calculates a fee, in cents.
//! #[tool(read_only)]
//! async fn late_fee(#[arg(range(max = 30))] days: u32) -> u32 {
//!     days * 20
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> anyhow::Result<()> {
//! let mut tools = Registry::new();
//! tools.register_tool(LateFee)?;
//! check_calls(&tools).await.assert_ok();
//!
//! let released = Contract::of(&tools).to_string().replace("30", "365");
//! let changes = diff(&released.parse()?, &Contract::of(&tools));
//! assert_eq!(changes.changes()[0].verdict, Verdict::Breaking);
//! # Ok(())
//! # }
//! ```

mod check;
mod diff;
mod document;
mod generate;
mod schemas;
mod unenforced;

pub use check::{Finding, FindingKind, Report, ToolSummary, check, check_calls, check_calls_with};
pub use diff::{Change, Diff, Verdict, diff};
pub use document::Contract;
#[cfg(feature = "cli")]
pub(crate) use schemas::input_rules;
