use tool_core::tool;

/// Runs.
#[tool]
async fn run(#[arg(range(min = "1"))] _count: u8) {}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
