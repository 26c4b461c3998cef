use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(range(minimum = 1))] _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
