use tool_core::{tool};

struct Shop;

impl Shop {
    /// Does its job.
    #[tool]
    async fn job() -> Option<Self> {
        None
    }
}

fn main() {
    drop(Shop::job());
}
