use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(_due: Option<Option<String>>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
