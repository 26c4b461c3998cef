use tool_core::{tool};

struct Shop;

impl Shop {
    /// Does its job.
    #[tool]
    async fn job() {}
}

fn main() {
    drop((Shop, Shop::job()));
}
