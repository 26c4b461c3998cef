use tool_core::{Registry, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct RequestMetaObject {}

/// Does its job.
#[tool]
async fn job(_meta: RequestMetaObject) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
