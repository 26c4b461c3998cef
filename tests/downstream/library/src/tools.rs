//! What only a model needs.

use std::sync::Arc;

use tool_core::serde_json::json;
use tool_core::{DynTool, Page, Paging, ToolError, Toolset, tool, toolset};

use crate::{Forge, NotFound, Repo, Store};

impl From<NotFound> for ToolError {
    fn from(error: NotFound) -> Self {
        Self::new("not_found", format!("{error}; check its owner and name"))
    }
}

#[toolset(name = listing_tools, read_only)]
impl<S: Store> Forge<S> {
    /// Lists the issues of a repository.
    #[tool]
    async fn list_issues(
        &self,
        #[arg(flatten)] repo: Repo,
        #[arg(flatten)] paging: Paging,
    ) -> Result<Page<String>, NotFound> {
        Ok(paging.slice(self.0.titles(&repo)?))
    }
}

/// The tools of a forge, for the repositories of these owners.
pub fn tools<S: Store>(forge: Arc<Forge<S>>, owners: &[&str]) -> Vec<DynTool> {
    let restrict = |tool: DynTool| {
        if tool.schema().as_value()["properties"].get("owner").is_none() {
            return tool;
        }
        tool.map_schema(|schema| schema["properties"]["owner"]["enum"] = json!(owners))
    };
    forge.listing_tools().into_iter().chain(forge.into_tools()).map(restrict).collect()
}
