use tool_core::tool;

/// Runs.
#[tool]
async fn run(#[arg(description = "How many.")] _count: u8) {}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
