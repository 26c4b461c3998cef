use tool_core::{Registry, toolset};

struct Library;

#[toolset]
impl Library {
    /// Lends a book.
    #[tool]
    async fn lend(&mut self) {}
}

fn main() {
    Registry::new().register_all(Library.into_tools()).unwrap();
}
