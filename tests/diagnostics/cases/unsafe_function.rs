use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async unsafe fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
