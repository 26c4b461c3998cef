use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job<T: Send>(_value: T) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
