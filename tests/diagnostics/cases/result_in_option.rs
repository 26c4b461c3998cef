use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job() -> Option<Result<u8, String>> {
    None
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
