use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(rename = "user name")] _name: String) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
