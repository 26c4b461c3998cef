use tool_core::{Registry, tool};

/// Does its job.
#[tool(title = "A", title = "B")]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
