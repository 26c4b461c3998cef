use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(with = u64::isqrt, default)] _age: u64) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
