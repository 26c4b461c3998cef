use tool_core::{Registry, tool};

struct Report;

/// Does its job.
#[tool]
async fn job() -> Report {
    Report
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
