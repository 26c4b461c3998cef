use tool_core::{Registry, tool};

struct Oops;

/// Does its job.
#[tool]
async fn job() -> Result<u8, Oops> {
    Err(Oops)
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
