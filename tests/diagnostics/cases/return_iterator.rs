use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job() -> impl Iterator<Item = u8> {
    0..3
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
