//! Declares a tool, prints its definition, and makes a good call and a bad one.

use tool_core::{Registry, ToolCall, ToolDescription, anyhow, tool};

/// Splits a bill evenly, with a tip.
#[tool(read_only)]
async fn split_bill(
    /// The amount before the tip.
    total: f64,
    /// How many people pay.
    #[arg(range(min = 1, max = 50))]
    people: u32,
    /// The tip, in percent.
    #[arg(default = 10)]
    tip: u8,
) -> String {
    format!("{:.2} each", total * (1.0 + f64::from(tip) / 100.0) / f64::from(people))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_tool(SplitBill)?;
    println!("split_bill: {}\n{:#}", SplitBill.description(), SplitBill.schema().as_value());

    for arguments in [r#"{"total": 84, "people": "4"}"#, r#"{"total": 84, "people": 0, "tpi": 15}"#]
    {
        let result = tools.execute(&ToolCall::new("split_bill", arguments)).await;
        println!("\n{arguments}\n-> {}", result.text());
    }
    Ok(())
}
