use tool_core::{Registry, tool};

/// Does its job.
#[tool]
async fn a_function_whose_own_name_is_a_good_deal_longer_than_providers_take() {}

fn main() {
    Registry::new().register_tool(AFunctionWhoseOwnNameIsAGoodDealLongerThanProvidersTake).unwrap();
}
