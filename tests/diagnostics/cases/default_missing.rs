use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(default)] _n: std::num::NonZeroU8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
