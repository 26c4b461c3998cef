use tool_core::{Context, Registry, tool};

/// Does its job.
#[tool]
async fn job(#[state] _cx: &Context) {}

fn main() {
    Registry::new().register_tool(Job::new(Context::new())).unwrap();
}
