use tool_core::{Registry, tool};

struct User(String);

/// Searches.
#[tool]
async fn search(#[context] user: User) -> String {
    user.0
}

fn main() {
    Registry::new().register_tool(Search).unwrap();
}
