use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(_text: impl Into<String>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
