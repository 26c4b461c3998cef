use tool_core::{Registry, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Parameters<T>(T);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {}

/// Does its job.
#[tool]
async fn job(Parameters(_args): Parameters<Args>, _user: String) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
