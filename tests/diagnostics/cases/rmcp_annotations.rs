use tool_core::{Registry, tool};

#[tool(description = "Does its job.", annotations(read_only_hint = true))]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
