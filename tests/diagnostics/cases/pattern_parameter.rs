use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job((_x, _y): (u8, u8)) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
