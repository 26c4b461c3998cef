use tool_core::tool;

/// Runs.
#[tool]
fn run() -> ! {
    panic!()
}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
