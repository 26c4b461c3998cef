use tool_core::{tool, toolset};

struct Book<'a>(&'a str);

#[toolset]
impl Book<'_> {
    /// Reads.
    #[tool]
    async fn read(&self) -> &str {
        self.0
    }
}

fn main() {
    tool_core::Registry::new().register_all(Book("").into_tools()).unwrap();
}
