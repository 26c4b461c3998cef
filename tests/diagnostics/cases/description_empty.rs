use tool_core::tool;

#[tool(description = "")]
async fn run() {}

fn main() {
    tool_core::Registry::new().register_tool(Run).unwrap();
}
