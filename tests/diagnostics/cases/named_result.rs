use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn result() -> Result<u8, String> {
    Ok(1)
}

fn main() {
    Registry::new().register_tool(Result).unwrap();
}
