use tool_core::{Registry, tool};

#[derive(serde::Deserialize)]
struct Shelf;

/// Does its job.
#[tool]
async fn job(_shelf: Shelf) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
