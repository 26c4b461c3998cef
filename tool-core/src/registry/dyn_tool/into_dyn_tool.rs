//! What a registry takes as a tool.

use super::DynTool;
use crate::tool::{ExecutableTool, NamedTool};

/// What a registry takes: a tool that knows its name, or a [`DynTool`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    label = "not a tool",
    note = "for `#[tool] async fn read_file`, write the name in PascalCase: `ReadFile`, or `ReadFile::new(state)` if it takes state",
    note = "for a value with a `#[toolset]`, write `register_all(value.into_tools())`, or call the method that its `name` gave it",
    note = "a tool written by hand implements `ToolDescription`, `NamedTool` and `ExecutableTool`"
)]
pub trait IntoDynTool {
    /// Erases the tool's type.
    fn into_dyn_tool(self) -> DynTool;
}

#[diagnostic::do_not_recommend]
impl<T: ExecutableTool + NamedTool + 'static> IntoDynTool for T {
    fn into_dyn_tool(self) -> DynTool {
        DynTool::erase(T::tool_name(), self)
    }
}

#[diagnostic::do_not_recommend]
impl IntoDynTool for DynTool {
    fn into_dyn_tool(self) -> DynTool {
        self
    }
}

#[diagnostic::do_not_recommend]
impl IntoDynTool for &DynTool {
    fn into_dyn_tool(self) -> DynTool {
        self.clone()
    }
}

impl DynTool {
    /// Erases the type of a tool.
    pub fn new(tool: impl IntoDynTool) -> Self {
        tool.into_dyn_tool()
    }
}

/// Makes a `Vec<DynTool>` of tools of different types, which an array cannot hold. A tool may have
/// a `#[cfg(..)]` before it.
///
/// ```
/// use tool_core::{Registry, tool, tools};
///
/// /// Starts the engine.
/// #[tool]
/// async fn start() {}
///
/// /// Stops the engine.
/// #[tool]
/// async fn stop() {}
///
/// Registry::new().register_all(tools![Start, Stop])?;
/// # Ok::<(), tool_core::RegistryError>(())
/// ```
#[macro_export]
macro_rules! tools {
    ($($tools:tt)*) => {
        $crate::__private::tool_list!($crate; $($tools)*)
    };
}
