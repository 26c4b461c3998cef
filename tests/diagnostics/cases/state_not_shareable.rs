use tool_core::tool;

trait Clock {}

impl Clock for u8 {}

/// Runs.
#[tool]
async fn run(#[state] _clock: &dyn Clock) {}

fn main() {
    tool_core::Registry::new().register_tool(Run::new(std::sync::Arc::new(1))).unwrap();
}
