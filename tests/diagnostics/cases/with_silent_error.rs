use tool_core::{Registry, tool};

fn age(_: u8) -> Result<u64, ()> {
    Ok(1)
}

/// Does its job.
#[tool]
async fn job(#[arg(with = age)] _age: u64) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
