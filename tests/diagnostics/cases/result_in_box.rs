use tool_core::tool;

/// Runs.
#[tool]
async fn run() -> Box<Result<u8, String>> {
    Box::new(Ok(1))
}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
