use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(pattern = "(a")] _text: String) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
