use tool_core::{Registry, toolset};

struct Shop;

#[toolset]
impl Shop {
    /// Does its job.
    async fn job(&self, #[arg(default = 1)] _a: u8, #[arg(default)] _b: u8) {}
}

fn main() {
    Registry::new().register_all(Shop.into_tools()).unwrap();
}
