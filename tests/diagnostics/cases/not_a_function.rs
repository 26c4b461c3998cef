use tool_core::tool;

/// Does its job.
#[tool]
struct Job;

fn main() {
    let _ = Job;
}
