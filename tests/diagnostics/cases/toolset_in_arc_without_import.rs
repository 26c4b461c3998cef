use tool_core::{Registry, toolset};

struct Shop;

#[toolset]
impl Shop {
    /// Does its job.
    #[tool]
    async fn job(&self) {}
}

fn main() {
    Registry::new().register_all(std::sync::Arc::new(Shop).into_tools()).unwrap();
}
