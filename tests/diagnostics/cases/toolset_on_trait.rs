use tool_core::{toolset};

#[toolset]
trait Shop {
    /// Does its job.
    #[tool]
    fn job(&self, #[arg(default)] _n: u8) {}
}

impl Shop for () {}

fn main() {
    ().job(1);
}
