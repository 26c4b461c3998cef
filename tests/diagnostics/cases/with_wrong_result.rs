use tool_core::{Registry, tool};

use std::time::{Duration, Instant};

/// Does its job.
#[tool]
async fn job(#[arg(with = Duration::from_secs)] _at: Instant) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
