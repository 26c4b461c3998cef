use tool_core::{Registry, tool};

struct Report;

/// Does its job.
#[tool]
async fn job() -> Result<Report, String> {
    Ok(Report)
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
