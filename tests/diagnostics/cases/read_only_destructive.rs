use tool_core::{Registry, tool};

/// Does its job.
#[tool(read_only, destructive = true)]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
