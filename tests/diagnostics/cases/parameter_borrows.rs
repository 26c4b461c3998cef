use tool_core::{Registry, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Query<'a> {
    _text: &'a str,
}

/// Does its job.
#[tool]
async fn job(_query: Query<'_>) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
