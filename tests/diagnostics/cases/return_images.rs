use tool_core::{Image, Registry, tool};

/// Takes pictures.
#[tool]
async fn search() -> Vec<Image> {
    Vec::new()
}

fn main() {
    Registry::new().register_tool(Search).unwrap();
}
