use tool_core::{Registry, tool};

/// Does its job.
#[tool]
fn job() -> impl Future<Output = u8> {
    async { 1 }
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
