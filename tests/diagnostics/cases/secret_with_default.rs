use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(secret, default = "hunter2")] _token: &str) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
