use tool_core::{Registry, tool, toolset};

struct Shop;

#[toolset]
impl Shop {
    /// Refunds.
    #[tool]
    async fn refund(&self) {}

    /// Counts.
    #[tool]
    async fn count(&self) {}
}

fn main() {
    Registry::new().register_tool(Shop).unwrap();
}
