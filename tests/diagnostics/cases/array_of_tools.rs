use tool_core::{Registry, tool};

/// Starts.
#[tool]
async fn start() {}

/// Stops.
#[tool]
async fn stop() {}

fn main() {
    Registry::new().register_all([Start, Stop]).unwrap();
}
