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

#[toolset]
impl Shop {
    /// Ships.
    #[tool]
    async fn ship(&self) {}

    /// Packs.
    #[tool]
    async fn pack(&self) {}
}

fn main() {
    Registry::new().register_all(Shop.into_tools()).unwrap();
}
