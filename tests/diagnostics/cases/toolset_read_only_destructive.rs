use tool_core::{Registry, toolset};

struct Shop;

#[toolset(read_only, destructive = true)]
impl Shop {
    /// Does its job.
    #[tool]
    async fn job(&self) {}
}

fn main() {
    Registry::new().register_all(Shop.into_tools()).unwrap();
}
