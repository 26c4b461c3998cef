use tool_core::tool;

struct Library;

impl Library {
    /// Lends a book.
    #[tool]
    async fn lend(&self, #[arg(default)] _days: u8) {}
}

fn main() {
    let _ = Library.lend(1);
}
