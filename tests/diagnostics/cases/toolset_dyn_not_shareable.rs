use tool_core::{toolset};

trait Shop {}

#[toolset]
impl dyn Shop {
    /// Does its job.
    #[tool]
    async fn job(&self) {}
}

fn main() {
    let _ = <dyn Shop>::shared_tools;
}
