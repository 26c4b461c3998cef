//! Declaring tools and calling them, through the public API.

mod arguments;
mod batches;
mod by_hand;
mod combining;
mod constraints;
mod conversions;
mod cutting;
mod decisions;
mod declaring;
mod deferred_loading;
mod docs;
mod forwarding;
mod groups;
mod hooks;
mod huge_arguments;
mod leaks;
mod mapped_schemas;
mod metadata;
mod middleware;
mod nullable;
mod own_decoding;
mod pages;
mod pausing;
mod properties;
mod questions;
mod registry;
mod renaming;
mod returns;
mod run_time_schemas;
mod search;
mod secrets;
mod slips;
mod stopping;
mod stored;
mod threads;
mod toolsets;
mod traces;
mod what_runs;

use tool_core::{DynTool, IntoDynTool, Registry, ToolCall, ToolResult};

fn registry_of(tools: impl IntoIterator<Item = DynTool>) -> Registry {
    let mut registry = Registry::new();
    registry.register_all(tools).unwrap();
    registry
}

fn registry_with(tool: impl IntoDynTool) -> Registry {
    registry_of([DynTool::new(tool)])
}

/// Why a registry refuses the tool.
#[track_caller]
fn unusable(tool: impl IntoDynTool) -> String {
    Registry::new().register_tool(tool).unwrap_err().to_string()
}

/// Calls the registry's first tool.
async fn call_in(registry: &Registry, arguments: impl ToString) -> ToolResult {
    registry.execute(&ToolCall::new(registry.tools()[0].name(), arguments.to_string())).await
}

async fn call(tool: impl IntoDynTool, arguments: impl ToString) -> ToolResult {
    call_in(&registry_with(tool), arguments).await
}

/// The message of a result that must be `invalid_input`.
#[track_caller]
fn refusal(result: &ToolResult) -> &str {
    let error = result.error().unwrap_or_else(|| panic!("accepted, as {}", result.text()));
    assert_eq!(error.code(), "invalid_input", "{error}");
    error.message()
}
