use tool_core::{Registry, ToolError, tool};

/// Does its job.
#[tool]
async fn job() -> ToolError {
    ToolError::new("closed", "try later")
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
