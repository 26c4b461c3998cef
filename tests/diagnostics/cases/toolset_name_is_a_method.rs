use tool_core::{Registry, tool, toolset};

struct Shop;

#[toolset(name = refund)]
impl Shop {
    /// Refunds.
    #[tool]
    async fn refund(&self) {}

    /// Counts.
    #[tool]
    async fn count(&self) {}
}

fn main() {
    Registry::new();
}
