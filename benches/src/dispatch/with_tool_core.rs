//! The tools with `#[tool]`, in a registry with default settings.

use serde_json::Value;
use tool_core::{DynTool, Registry, RegistryError, tool};

use super::{Item, Speed, weigh};

/// Adds two integers.
#[tool]
pub async fn add(
    /// The first number.
    a: i64,
    /// The second number.
    b: i64,
) -> i64 {
    a + b
}

/// Adds two integers on the blocking pool.
#[tool]
pub fn add_blocking(a: i64, b: i64) -> i64 {
    a + b
}

/// Places an order.
#[tool]
async fn order(
    /// Who orders.
    customer: String,
    /// What is ordered.
    items: Vec<Item>,
    /// How urgent it is.
    #[arg(range(min = 1, max = 10))]
    priority: u8,
    /// How it is sent.
    speed: Option<Speed>,
) -> usize {
    weigh(&customer, &items, priority, speed.as_ref())
}

/// Saves a file.
#[tool]
async fn save(
    /// Where to save.
    path: String,
    /// What to save.
    #[arg(length(min = 1))]
    content: String,
) -> usize {
    path.len() + content.len()
}

fn tools() -> [DynTool; 3] {
    [DynTool::new(Add), DynTool::new(Order), DynTool::new(Save)]
}

pub fn registry() -> Result<Registry, RegistryError> {
    let mut registry = Registry::new();
    registry.register_all(tools()).map(|()| registry)
}

pub fn schemas() -> Vec<Value> {
    tools().iter().map(|tool| tool.schema().clone().to_value()).collect()
}
