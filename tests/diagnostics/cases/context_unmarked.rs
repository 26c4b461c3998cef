use tool_core::{Context, Registry, tool};

/// Does its job.
#[tool]
async fn job(_cx: &Context) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
