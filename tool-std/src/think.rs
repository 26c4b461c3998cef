//! The `think` tool.

use tool_core::{DynTool, tool};

/// Gives you room to reason between steps: weigh what a tool returned, check a plan against the
/// rules, or compare options. It fetches nothing and changes nothing.
#[tool(read_only, idempotent, open_world = false)]
fn think(
    /// Your reasoning.
    thought: &str,
) -> &'static str {
    // The thought has done its work by standing in the conversation.
    let _ = thought;
    "Noted."
}

pub(crate) fn tool() -> DynTool {
    DynTool::new(Think)
}
