use tool_core::{Registry, toolset};

struct Library;

#[toolset]
impl Library {
    /// Lends a book.
    #[tool]
    async fn lend(&self) {}

    /// Lends a film.
    #[tool(name = "lend")]
    async fn lend_film(&self) {}
}

fn main() {
    Registry::new().register_all(Library.into_tools()).unwrap();
}
