use tool_core::{Registry, tool};

#[tool]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
