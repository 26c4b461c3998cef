use tool_core::{Registry, tool};

/// Does its job.
#[tool(name = "a_function_whose_own_name_is_a_good_deal_longer_than_providers_take")]
async fn job() {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
