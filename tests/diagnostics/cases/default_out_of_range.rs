use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(default = 0, range(min = 1))] _n: u32) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
