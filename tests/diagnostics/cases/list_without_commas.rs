use tool_core::{tool, tools};

/// Does its job.
#[tool]
async fn job() {}

fn main() {
    drop(tools![Job Job]);
}
