//! Facts about a registry's tools, from their definitions and from generated calls.

mod calls;
mod definitions;
mod mentions;
mod report;

pub use calls::{check_calls, check_calls_with};
pub use definitions::check;
pub use report::{Finding, FindingKind, Report, ToolSummary};
