use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[description = "How many."] _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
