use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(range(min = 0.2, max = 0.8))] _share: u32) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
