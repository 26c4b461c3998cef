use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job() {}

fn main() {
    Registry::new().register_tool(job).unwrap();
}
