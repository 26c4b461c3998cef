use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(range(min = 9, max = 1))] _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
