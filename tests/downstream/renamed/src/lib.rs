//! All three macros, with `tool-core` under another name.

use std::collections::BTreeMap;

use kit::{ExecutableTool, ToolDescription, anyhow, async_trait, tool, toolset};

/// Negates a number.
#[tool(crate = kit)]
pub async fn negate(number: i32) -> i32 {
    -number
}

/// A clock that stands still.
pub struct Clock;

#[toolset(crate = kit)]
impl Clock {
    /// Tells the hour.
    #[tool]
    pub async fn hour(&self) -> u8 {
        12
    }
}

/// Counts keys.
#[derive(ToolDescription)]
#[tool(crate = kit)]
pub struct CountKeys;

#[async_trait]
impl ExecutableTool for CountKeys {
    type Input = BTreeMap<String, u8>;

    async fn call(&self, input: Self::Input) -> anyhow::Result<String> {
        Ok(input.len().to_string())
    }
}

#[test]
fn the_tools_register() {
    let mut tools = kit::Registry::new();
    tools.register_tool(Negate).unwrap();
    tools.register_all(Clock.into_tools()).unwrap();
    tools.register_tool(kit::DynTool::named("count_keys", CountKeys)).unwrap();
    assert_eq!(
        tools.tools().iter().map(kit::DynTool::name).collect::<Vec<_>>(),
        ["negate", "hour", "count_keys"]
    );
}
