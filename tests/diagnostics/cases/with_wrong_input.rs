use tool_core::{Registry, tool};

fn age(_: std::time::Instant) -> u64 {
    1
}

/// Does its job.
#[tool]
async fn job(#[arg(with = age)] _age: u64) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
