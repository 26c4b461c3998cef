use tool_core::{Registry, ToolResult, tool};

/// Does its job.
#[tool]
async fn job() -> Option<ToolResult> {
    None
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
