use tool_core::{Registry, tool};

#[derive(schemars::JsonSchema)]
struct Shelf;

/// Does its job.
#[tool]
async fn job(_shelves: Option<Vec<Shelf>>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
