use tool_core::{Registry, tool};

/// Does its job.
#[tool(aliases = ["a", "b"])]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
