use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(default = true)] _n: u32) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
