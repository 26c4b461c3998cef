use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(_at: std::time::Instant) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
