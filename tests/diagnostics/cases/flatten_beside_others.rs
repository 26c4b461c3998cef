use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(flatten)] _all: std::collections::BTreeMap<String, u8>, _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
