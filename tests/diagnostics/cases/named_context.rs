use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn context() {}

fn main() {
    Registry::new().register_tool(Context).unwrap();
}
