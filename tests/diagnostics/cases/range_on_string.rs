use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(range(min = 1, max = 5))] _text: String) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
