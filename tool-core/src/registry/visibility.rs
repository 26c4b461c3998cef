//! Which tools exist for which caller.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::{Context, DynTool, Registry};

pub(super) type VisibilityHook = Arc<dyn Fn(&DynTool, &Context) -> bool + Send + Sync>;

impl Registry {
    /// Adds a hook that decides, from a caller's context, whether that caller can see a tool. A
    /// hidden tool is not listed, found or suggested, and a call of it fails with the code
    /// `unknown_tool`.
    ///
    /// Each hook must accept the tool. One that panics hides it.
    ///
    /// ```
    /// struct Admin;
    ///
    /// tool_core::Registry::new()
    ///     .add_visibility_hook(|tool, cx| tool.hints().read_only() || cx.value::<Admin>().is_some());
    /// ```
    pub fn add_visibility_hook(
        &mut self,
        hook: impl Fn(&DynTool, &Context) -> bool + Send + Sync + 'static,
    ) -> &mut Self {
        self.visibility_hooks.push(Arc::new(hook));
        self
    }

    /// The tools that are [visible](Self::add_visibility_hook) to a caller, in the order of registration.
    pub fn tools_for(&self, cx: &Context) -> impl Iterator<Item = &DynTool> {
        self.tools().iter().filter(|tool| self.is_visible(tool, cx))
    }

    #[inline]
    pub(crate) fn get_for(&self, name: &str, cx: &Context) -> Option<&DynTool> {
        self.get(name).filter(|tool| self.is_visible(tool, cx))
    }

    /// What a model is shown by a host that has one list for all callers.
    #[cfg(feature = "rmcp-3")]
    pub(crate) fn shown_to_anyone(&self) -> Vec<DynTool> {
        let mut unfiltered = self.clone();
        unfiltered.visibility_hooks.clear();
        unfiltered.shown_tools(&Context::new())
    }

    #[inline]
    pub(crate) fn is_visible(&self, tool: &DynTool, cx: &Context) -> bool {
        self.visibility_hooks
            .iter()
            .all(|hook| catch_unwind(AssertUnwindSafe(|| hook(tool, cx))).unwrap_or(false))
    }
}
