use tool_core::ToolDescription;

/// Runs.
#[derive(ToolDescription)]
struct Run;

fn main() {}
