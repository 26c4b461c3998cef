//! `--results`.

use std::collections::HashSet;

use clap::ValueEnum;
use tool_core::{DynTool, Registry, RegistryError, ToolOutput};

/// Whom the standard tools' results are written for.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Results {
    /// For a model
    #[default]
    Text,
    /// For a program: a change is reported as JSON, and MCP clients get structured content
    Json,
}

impl Results {
    /// Registers the standard tools, so that they give their results in this form.
    pub fn register(
        self,
        tools: Vec<DynTool>,
        registry: &mut Registry,
    ) -> Result<(), RegistryError> {
        if let Self::Text = self {
            return registry.register_all(tools);
        }
        let with_schema = tools.iter().filter(|tool| tool.output_schema().is_some());
        let with_schema: HashSet<_> = with_schema.map(|tool| tool.name().to_owned()).collect();
        // This is the registry's middleware, so that it also wraps the tools of each HTTP session.
        registry.add_middleware(move |call, next| {
            let has_schema = with_schema.contains(call.name());
            async move {
                let output = next.run().await?;
                match has_schema.then(|| output.data()).flatten() {
                    Some(data) => ToolOutput::json(&data),
                    None => Ok(output),
                }
            }
        });
        let structured = |tool: DynTool| tool.with_meta("tool-core/structuredContent", true);
        registry.register_all(tools.into_iter().map(structured))
    }
}
