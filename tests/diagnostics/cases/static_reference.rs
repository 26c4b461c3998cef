use tool_core::tool;

/// Runs.
#[tool]
async fn run(_word: &'static str) {}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
