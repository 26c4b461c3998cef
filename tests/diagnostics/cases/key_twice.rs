use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job(_a: u8, #[arg(rename = "_a")] _b: u8) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
