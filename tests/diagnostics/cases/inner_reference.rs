use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(_words: Vec<&str>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
