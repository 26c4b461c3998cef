use tool_core::{Registry, ToolError, tool};

/// Does its job.
#[tool]
async fn job(id: u8) -> Result<(), ToolError> {
    Err(ToolError::new(format!("there is no job {id}"), "not_found"))
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
