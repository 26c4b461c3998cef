//! A tool written without `#[tool]`. It gets the same schema, repairs and limits.

use schemars::JsonSchema;
use serde::Deserialize;
use tool_core::{
    ExecutableTool, NamedTool, Registry, ToolCall, ToolDescription, ToolName, anyhow, async_trait,
};

/// Repeats a word.
#[derive(ToolDescription)]
#[tool(read_only)]
struct Repeat {
    separator: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct RepeatInput {
    word: String,
    /// How often.
    #[schemars(range(min = 1, max = 5))]
    times: usize,
}

impl NamedTool for Repeat {
    fn tool_name() -> ToolName {
        ToolName::new("repeat")
    }
}

#[async_trait]
impl ExecutableTool for Repeat {
    type Input = RepeatInput;

    async fn call(&self, input: RepeatInput) -> anyhow::Result<String> {
        Ok(vec![input.word; input.times].join(self.separator))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut tools = Registry::new();
    tools.register_tool(Repeat { separator: ", " })?;
    for arguments in [r#"{"word": "hip", "times": 2}"#, r#"{"word": "hip", "times": 99}"#] {
        println!("{}", tools.execute(&ToolCall::new("repeat", arguments)).await.text());
    }
    Ok(())
}
