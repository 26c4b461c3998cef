use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(length(max = 5))] _n: Option<u8>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
