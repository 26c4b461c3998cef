use tool_core::{Registry, tool};

/// Does its job.
///
/// # Arguments
///
/// * `town` - Where.
#[tool]
async fn job(city: String) -> String {
    city
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
