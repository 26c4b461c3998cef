use tool_core::{Paging, Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(secret, flatten)] _paging: Paging) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
