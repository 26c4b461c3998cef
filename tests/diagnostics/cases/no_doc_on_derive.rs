use tool_core::{ExecutableTool, NamedTool, Registry, ToolDescription, ToolName, anyhow, async_trait};

#[derive(ToolDescription)]
struct Job;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Input {}

impl NamedTool for Job {
    fn tool_name() -> ToolName {
        ToolName::new("job")
    }
}

#[async_trait]
impl ExecutableTool for Job {
    type Input = Input;

    async fn call(&self, _: Input) -> anyhow::Result<String> {
        Ok(String::new())
    }
}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
