use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(#[arg(default = 1)] #[arg(default = 2)] _n: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
