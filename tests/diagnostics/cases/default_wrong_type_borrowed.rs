use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(default = 5)] _text: &str) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
