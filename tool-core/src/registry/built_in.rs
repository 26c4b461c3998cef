//! Tools of this crate that work on the registry that runs them.

use std::any::Any;

use crate::{Context, DynTool, Registry, ToolError};

/// What a built-in tool adds to the definitions that a model gets.
pub(crate) trait BuiltIn: Any + Send + Sync {
    /// The tool as a caller is shown it.
    fn shown(&self, tool: &DynTool, _tools: &Registry, _cx: &Context) -> DynTool {
        tool.clone()
    }

    /// Text that goes after the description of each tool that a search finds.
    fn note_on_found(&self, _found: &DynTool) -> Option<String> {
        None
    }
}

/// A type of its own, so that a registry among the host's values is not mistaken for it.
struct RunningRegistry(Registry);

impl Registry {
    pub(crate) fn as_shown(&self, tool: &DynTool, cx: &Context) -> DynTool {
        tool.built_in().map_or_else(|| tool.clone(), |built_in| built_in.shown(tool, self, cx))
    }

    /// Lets the built-in tool that gets `cx` find this registry.
    #[cold]
    pub(super) fn attach_to(&self, cx: &mut Context) {
        *cx = cx.clone().with_value(RunningRegistry(self.clone()));
    }
}

impl Context {
    /// The registry that runs this call of a built-in tool.
    pub(crate) fn registry(&self) -> Result<&Registry, ToolError> {
        let message = "this tool works only when a registry runs it";
        let running = self.value::<RunningRegistry>();
        running
            .map(|running| &running.0)
            .ok_or_else(|| ToolError::new(ToolError::MISSING_CONTEXT, message))
    }
}
