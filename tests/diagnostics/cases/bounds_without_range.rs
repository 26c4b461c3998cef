use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(min = 1, max = 5)] _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
