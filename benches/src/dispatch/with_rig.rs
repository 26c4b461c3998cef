//! The tools with `#[rig_tool]`, which has no way to state a parameter's bounds.
#![expect(clippy::unused_async, reason = "the same functions as the others have")]

use rig_agent::tool::ToolSet;
use rig_core::rig_tool;
use rig_core::tool::{ErasedTool, ToolContext, ToolExecutionError};
use serde_json::Value;

use super::{Item, Speed, weigh};

/// Adds two integers.
#[rig_tool]
async fn add(
    /// The first number.
    a: i64,
    /// The second number.
    b: i64,
) -> Result<i64, ToolExecutionError> {
    Ok(a + b)
}

/// Places an order.
#[rig_tool]
async fn order(
    /// Who orders.
    customer: String,
    /// What is ordered.
    items: Vec<Item>,
    /// How urgent it is.
    priority: u8,
    /// How it is sent.
    speed: Option<Speed>,
) -> Result<usize, ToolExecutionError> {
    Ok(weigh(&customer, &items, priority, speed.as_ref()))
}

/// Saves a file.
#[rig_tool]
async fn save(
    /// Where to save.
    path: String,
    /// What to save.
    content: String,
) -> Result<usize, ToolExecutionError> {
    Ok(path.len() + content.len())
}

pub fn tool_set() -> ToolSet {
    let mut set = ToolSet::default();
    set.add_tool(Add);
    set.add_tool(Order);
    set.add_tool(Save);
    set
}

pub async fn through(set: &ToolSet, name: &str, arguments: &str) -> String {
    set.execute(name, arguments, &mut ToolContext::default()).await.output().render()
}

pub async fn direct(name: &str, arguments: &str) -> String {
    let (arguments, cx) = (arguments.to_owned(), &mut ToolContext::default());
    let running = match name {
        "add" => Add.execute(arguments, cx),
        "order" => Order.execute(arguments, cx),
        _ => Save.execute(arguments, cx),
    };
    running.await.output().render()
}

pub fn schemas() -> Vec<Value> {
    vec![Add.parameters(), Order.parameters(), Save.parameters()]
}
