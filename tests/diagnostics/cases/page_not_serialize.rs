use tool_core::{Page, Paging, Registry, tool};

struct Row;

/// Does its job.
#[tool]
async fn job(#[arg(flatten)] paging: Paging) -> Page<Row> {
    paging.slice([Row])
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
