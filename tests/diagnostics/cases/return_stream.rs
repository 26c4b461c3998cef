use tool_core::{Registry, tool};

trait Stream {
    type Item;
}

impl Stream for () {
    type Item = String;
}

/// Searches.
#[tool]
async fn search() -> impl Stream<Item = String> {}

fn main() {
    Registry::new().register_tool(Search).unwrap();
}
