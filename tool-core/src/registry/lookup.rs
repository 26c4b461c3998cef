//! Which tools a caller is shown, and which tool a call is for.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::table::no_such_tool;
use super::{DynTool, Registry};
use crate::tool::{Context, Hints, ToolCall, ToolError};

/// A tool that works on the other tools of whichever registry runs it.
pub(crate) trait MetaTool: Any + Send + Sync {
    /// The tool as a caller is shown it, if at all.
    fn shown(&self, tool: &DynTool, tools: &Registry, cx: &Context) -> Option<DynTool>;

    /// The call that is to run in the place of `call`. Nothing else gets to see the latter.
    fn redirect(
        &self,
        _tool: &DynTool,
        _call: &ToolCall,
        _tools: &Registry,
        _cx: &Context,
    ) -> Result<Option<ToolCall>, ToolError> {
        Ok(None)
    }

    /// Text that goes after the description of a tool that is loaded on demand.
    #[cfg_attr(not(feature = "search"), expect(dead_code))]
    fn note_on_loaded(&self, _loaded: &DynTool) -> Option<String> {
        None
    }
}

impl DynTool {
    #[cfg(any(feature = "search", feature = "scripts"))]
    pub(crate) fn into_meta_tool(self, meta_tool: impl MetaTool) -> Self {
        let meta_tool: Box<dyn MetaTool> = Box::new(meta_tool);
        self.edit(|parts| parts.meta_tool = Some(std::sync::Arc::new(meta_tool)))
    }

    #[inline]
    pub(crate) fn meta_tool(&self) -> Option<&dyn MetaTool> {
        self.0.meta_tool.as_ref()?.downcast_ref::<Box<dyn MetaTool>>().map(Box::as_ref)
    }

    #[inline]
    pub(crate) fn is_visible(&self, cx: &Context) -> bool {
        self.hooks().visibility.iter().all(|hook| {
            catch_unwind(AssertUnwindSafe(|| (hook.run)(hook.sees(self), cx))).unwrap_or(false)
        })
    }
}

/// A type of its own, so that a registry among the host's values is not mistaken for it.
#[cfg_attr(not(any(feature = "search", feature = "scripts")), expect(dead_code))]
pub(super) struct RunningRegistry(pub Registry);

impl Registry {
    /// The tools that are [visible](Self::add_visibility_hook) to a caller, in the order of registration.
    pub fn tools_for(&self, cx: &Context) -> impl Iterator<Item = &DynTool> {
        self.tools().iter().filter(|tool| tool.is_visible(cx))
    }

    /// The tools that a model is shown for a caller: those that are [visible](Self::add_visibility_hook),
    /// with `search_tools` and `call_tool` in the place of those that are
    /// [loaded on demand](DynTool::with_defer_loading). Run their calls through this registry.
    pub fn shown_tools(&self, cx: &Context) -> Vec<DynTool> {
        let loaded = self.tools_for(cx).filter(|tool| !self.is_on_demand(tool));
        loaded.chain(self.loaders_for(cx)).filter_map(|tool| self.as_shown(tool, cx)).collect()
    }

    pub(crate) fn as_shown(&self, tool: &DynTool, cx: &Context) -> Option<DynTool> {
        tool.meta_tool().map_or_else(|| Some(tool.clone()), |meta| meta.shown(tool, self, cx))
    }

    /// The registry that runs this call of a meta tool.
    #[cfg(any(feature = "search", feature = "scripts"))]
    pub(crate) fn running(cx: &Context) -> Result<&Self, ToolError> {
        let message = "this tool works only when a registry runs it";
        let running = cx.value::<RunningRegistry>().map(|running| &running.0);
        running.ok_or_else(|| ToolError::new(ToolError::MISSING_CONTEXT, message))
    }

    /// Whether a model has to load `tool` before it sees it.
    pub(crate) fn is_on_demand(&self, tool: &DynTool) -> bool {
        tool.defers_loading() && !self.loaders().is_empty()
    }

    /// The loaders, if the caller has something to load.
    pub(crate) fn loaders_for(&self, cx: &Context) -> &[DynTool] {
        let has_any = self.tools().iter().any(|tool| tool.defers_loading() && tool.is_visible(cx));
        if has_any { self.loaders() } else { &[] }
    }

    /// The tool that a caller can call by this name.
    #[inline]
    pub(crate) fn get_callable(&self, name: &str, cx: &Context) -> Option<&DynTool> {
        match self.get(name) {
            Some(tool) => tool.is_visible(cx).then_some(tool),
            None => self.loaders_for(cx).iter().find(|loader| loader.name() == name),
        }
    }

    /// As [`get_callable`](Self::get_callable), or the error for the model.
    #[inline]
    pub(crate) fn find(&self, name: &str, cx: &Context) -> Result<&DynTool, ToolError> {
        self.get_callable(name, cx).ok_or_else(|| {
            let mut message = no_such_tool(name, self.tools_for(cx));
            if let Some(loader) = self.loaders_for(cx).first() {
                message = format!("{message} (`{}` finds tools by what they do)", loader.name());
            }
            ToolError::new(ToolError::UNKNOWN_TOOL, message)
        })
    }

    /// The tool that `call` is meant for, and the real call if `call` only stands for it.
    #[inline]
    pub(super) fn resolve(
        &self,
        call: &ToolCall,
        cx: &Context,
    ) -> Result<(&DynTool, Option<ToolCall>), ToolError> {
        let tool = self.find(call.name(), cx)?;
        match tool.meta_tool().map_or(Ok(None), |meta| meta.redirect(tool, call, self, cx))? {
            Some(real) => Ok((self.find(real.name(), cx)?, Some(real))),
            None => Ok((tool, None)),
        }
    }

    /// What `call` does to the world. A misspelt call may have been meant to change something.
    pub(crate) fn hints_of(&self, call: &ToolCall, cx: &Context) -> Hints {
        self.resolve(call, cx).map_or(Hints::new(), |(tool, _)| tool.hints())
    }
}
