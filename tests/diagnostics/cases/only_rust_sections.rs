use tool_core::{Registry, tool};

/// # Errors
/// Never.
#[tool]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
