//! Gives a tool to a Rig agent. The model is scripted, so that this runs without a key: it makes a
//! bad call, is told what is wrong, and makes a good one.

use rig_agent::AgentBuilder;
use rig_agent::core::test_utils::{MockCompletionModel, MockTurn};
use tool_core::serde_json::json;
use tool_core::{Context, Registry, anyhow, rig_0_44, tool};

/// Books a table for tonight.
#[tool]
async fn book_table(#[arg(range(min = 1, max = 8))] seats: u8) -> String {
    format!("Booked a table for {seats}.")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_tool(BookTable)?;
    tools.add_result_hook(|result, _| println!("{} -> {}", result.name(), result.text()));

    // Any provider's model can stand here.
    let model = MockCompletionModel::from_turns([
        MockTurn::tool_call("1", "book_table", json!({"people": 4})),
        MockTurn::tool_call("2", "book_table", json!({"seats": "4"})),
        MockTurn::text("Your table is booked."),
    ]);
    let agent = rig_0_44::add_tools(AgentBuilder::new(model), &tools, &Context::new()).build();

    let answer = agent.prompt("Book a table for four.").max_turns(5).await?;
    println!("{}", answer.output());
    Ok(())
}
