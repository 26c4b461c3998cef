use tool_core::{Registry, tool};

/// Searches.
#[tool(example(query = "Emma", query = "Persuasion"))]
async fn search(query: &str, limit: Option<u8>) -> String {
    format!("{query}{limit:?}")
}

fn main() {
    Registry::new().register_tool(Search).unwrap();
}
