use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn job() -> u8 {
    let count = std::rc::Rc::new(1);
    async {}.await;
    *count
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
