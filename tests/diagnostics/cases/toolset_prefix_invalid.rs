use tool_core::{Registry, tool, toolset};

struct Shop;

#[toolset(name = billing_tools, prefix = "billing.")]
impl Shop {
    /// Refunds.
    #[tool]
    async fn refund(&self) {}

    /// Counts.
    #[tool]
    async fn count(&self) {}
}

fn main() {
    Registry::new().register_all(std::sync::Arc::new(Shop).billing_tools()).unwrap();
}
