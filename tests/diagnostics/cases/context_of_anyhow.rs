use tool_core::{Registry, anyhow::Context, tool};

/// Does its job.
#[tool]
async fn job(#[context] _cx: &Context) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
