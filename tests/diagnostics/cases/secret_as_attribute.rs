use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[secret] _token: &str) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
