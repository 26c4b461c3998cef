//! Tools with state: a function that takes it, and methods that share it.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::sync::Mutex;
use tool_core::{Registry, ToolCall, ToolError, anyhow, tool, toolset};

struct Catalogue(Vec<&'static str>);

/// Searches the catalogue by title.
#[tool(read_only)]
async fn search_books(#[state] catalogue: &Catalogue, query: &str) -> Vec<&'static str> {
    catalogue.0.iter().copied().filter(|title| title.contains(query)).collect()
}

#[derive(Default)]
struct Library {
    on_loan: Mutex<BTreeSet<String>>,
}

#[toolset]
impl Library {
    /// Lends a book.
    #[tool(destructive = false)]
    async fn lend(&self, title: String) -> Result<(), ToolError> {
        if self.on_loan.lock().await.insert(title) {
            return Ok(());
        }
        Err(ToolError::new("on_loan", "someone has this book; offer another"))
    }

    /// Lists the books on loan.
    #[tool(read_only)]
    async fn loans(&self) -> BTreeSet<String> {
        self.on_loan.lock().await.clone()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let library = Arc::new(Library::default());
    let mut tools = Registry::new();
    tools.register_tool(SearchBooks::new(Catalogue(vec!["Emma", "Middlemarch"])))?;
    tools.register_all(library.shared_tools())?;

    let calls = [
        ToolCall::new("search_books", r#"{"query": "Em"}"#),
        ToolCall::new("lend", r#"{"title": "Emma"}"#),
        ToolCall::new("lend", r#"{"title": "Emma"}"#),
    ];
    for result in tools.execute_all(&calls).await {
        println!("{} -> {}", result.name(), result.text());
    }
    println!("The host sees {:?} on loan.", library.loans().await);
    Ok(())
}
