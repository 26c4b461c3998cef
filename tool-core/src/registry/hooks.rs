//! The host's say in who sees a tool, whether a call runs, and what comes of it.

use std::sync::Arc;

use super::dyn_tool::Hook;
use super::{Approval, DynTool, Next, PendingCall, Registry};
use crate::tool::{Context, ToolError, ToolOutput, ToolResult};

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
        self.edit_hooks(|hooks| hooks.visibility.push(Hook::new(Arc::new(hook))))
    }

    /// Has `hook` allow, deny or defer each call that has valid arguments. The wait is not the call's
    /// time. Hooks are asked in the order added, and each must allow the call.
    ///
    /// ```
    /// use tool_core::{Approval, Registry};
    ///
    /// Registry::new().add_approval_hook(|call| async move {
    ///     if call.hints().read_only() { Approval::Allow } else { Approval::Deny("only look".into()) }
    /// });
    /// ```
    pub fn add_approval_hook<F, R>(&mut self, hook: F) -> &mut Self
    where
        F: Fn(PendingCall) -> R + Send + Sync + 'static,
        R: Future<Output = Approval> + Send + 'static,
    {
        self.edit_hooks(|hooks| {
            hooks.approval.push(Hook::new(Arc::new(move |call| Box::pin(hook(call)))));
        })
    }

    /// Wraps every call that the approval hooks allow. `middleware` gets the call and `next`, which
    /// runs the tool. It may also return a result without running the tool.
    ///
    /// The first one added is the outermost, and all are outside a [tool's own](DynTool::with_middleware).
    /// Their time counts as the call's.
    ///
    /// Cancellation applies to middleware too. A task-local scope around `next.run()` reaches an
    /// `async` tool, but not a plain `fn`, which runs on another thread.
    ///
    /// ```
    /// tool_core::Registry::new().add_middleware(|call, next| async move {
    ///     let start = std::time::Instant::now();
    ///     let outcome = next.run().await;
    ///     eprintln!("{} took {:?}", call.name(), start.elapsed());
    ///     outcome
    /// });
    /// ```
    pub fn add_middleware<F, R>(&mut self, middleware: F) -> &mut Self
    where
        F: Fn(PendingCall, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        self.edit_hooks(|hooks| hooks.middleware.push(Hook::middleware(middleware)))
    }

    /// Shows `hook` each result, failures too, before it is cut or traced, and the message of each
    /// [progress report](ToolResult::is_progress). Hooks run in the order added.
    ///
    /// ```
    /// tool_core::Registry::new().add_result_hook(|result, _cx| {
    ///     result.rewrite(|text| text.replace("hunter2", "[redacted]"));
    /// });
    /// ```
    pub fn add_result_hook(
        &mut self,
        hook: impl Fn(&mut ToolResult, &Context) + Send + Sync + 'static,
    ) -> &mut Self {
        self.edit_hooks(|hooks| hooks.result.push(Hook::new(Arc::new(hook))))
    }
}
