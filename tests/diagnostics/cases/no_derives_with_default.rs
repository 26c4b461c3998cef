use tool_core::{Registry, tool};

#[derive(Default)]
struct Shelf;

/// Does its job.
#[tool]
async fn job(#[arg(default)] _shelf: Shelf) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
