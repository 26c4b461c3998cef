use tool_core::{Registry, tool};

/// Searches.
#[tool]
async fn search(#[context] user: &str) -> usize {
    user.len()
}

fn main() {
    Registry::new().register_tool(Search).unwrap();
}
