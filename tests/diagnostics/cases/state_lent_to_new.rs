use tool_core::{Registry, tool};

struct Db;

/// Does its job.
#[tool]
async fn job(#[state] _db: &Db) {}

fn main() {
    Registry::new().register_tool(Job::new(&Db)).unwrap();
}
