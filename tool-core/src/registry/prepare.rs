//! The first step of every call: look the tool up, and repair and check the arguments.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::handler::Input;
use super::report::Report;
use super::supervise::cancellation;
use crate::arguments::{self, DEEPEST, Decoded, Settings};
use crate::{Context, DynTool, Registry, Repair, ToolCall, ToolResult};

/// A call that is checked and has not run. [`Registry::prepare`] makes it.
///
/// Dropping it runs nothing and asks no hook.
#[must_use = "a prepared call does nothing until it is run"]
pub struct PreparedCall<'a> {
    pub(super) report: Report<'a>,
    pub(super) tool: &'a DynTool,
    pub(super) json: Cow<'a, str>,
    /// `None` once the call has started.
    pub(super) input: Option<Input>,
}

impl Registry {
    /// Runs a call. Whatever goes wrong, a panic included, comes back as a result for the model.
    ///
    /// A tool that waits, or an approval hook, needs a tokio runtime with its timer enabled.
    pub async fn execute(&self, call: &ToolCall) -> ToolResult {
        self.execute_with(call, &Context::new()).await
    }

    /// Runs a call with the host's cancellation signal, progress listener and values.
    pub async fn execute_with(&self, call: &ToolCall, cx: &Context) -> ToolResult {
        match self.prepare(call, cx) {
            Ok(ref mut prepared) => prepared.run_in_place().await,
            Err(refusal) => refusal,
        }
    }

    /// Looks the tool up, and repairs and checks the arguments. The error is the result to send to
    /// the model, and has been through the result hooks.
    ///
    /// ```
    /// use tool_core::{Context, Registry, ToolCall, tool};
    ///
    /// /// Pays an amount.
    /// #[tool]
    /// async fn pay(cents: u32) {}
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> anyhow::Result<()> {
    /// let mut tools = Registry::new();
    /// tools.register_tool(Pay)?;
    /// let (call, cx) = (ToolCall::new("pay", r#"{"cents": "250"}"#), Context::new());
    /// let result = match tools.prepare(&call, &cx) {
    ///     Ok(prepared) => {
    ///         assert_eq!(prepared.arguments()["cents"], 250);
    ///         prepared.run().await
    ///     }
    ///     Err(refusal) => refusal,
    /// };
    /// assert_eq!(result.text(), "ok");
    /// # Ok(())
    /// # }
    /// ```
    #[inline]
    pub fn prepare<'a>(
        &'a self,
        call: &'a ToolCall,
        cx: &'a Context,
    ) -> Result<PreparedCall<'a>, ToolResult> {
        let Some(tool) = self.get_for(call.name(), cx) else {
            return self.prepare_indirect(call, cx);
        };
        if cx.is_cancelled() {
            return Err(self.refuse(call, cx, cancellation()));
        }
        let mut report = Report::start(self, call, None, cx, tool.tool_name().clone());
        match report.catch_panic(|| tool.decode(call.arguments(), self.settings())).flatten() {
            Ok(Decoded { input, json, repairs }) => {
                report.repairs = repairs;
                Ok(PreparedCall::new(report, tool, json, input))
            }
            Err(error) => Err(report.finish(Err(error))),
        }
    }

    #[inline]
    pub(super) fn settings(&self) -> Settings<'_> {
        Settings {
            repairs: self.repairs,
            max_bytes: self.limits.max_argument_bytes,
            max_depth: self.limits.max_argument_depth.min(DEEPEST),
            ignored_keys: &self.ignored_keys,
            ..Settings::STRICT
        }
    }
}

impl<'a> PreparedCall<'a> {
    #[inline]
    pub(super) fn new(
        mut report: Report<'a>,
        tool: &'a DynTool,
        json: Cow<'a, str>,
        input: Input,
    ) -> Self {
        if tool.is_built_in() {
            report.registry.attach_to(&mut report.cx);
        }
        Self { report, tool, json, input: Some(input) }
    }

    /// The tool that the call names.
    pub fn tool(&self) -> &DynTool {
        self.tool
    }

    /// The arguments as the tool will get them: repaired, and with real keys in place of aliases.
    pub fn arguments(&self) -> Value {
        arguments::parse_checked(&self.json)
    }

    /// The repairs that the arguments needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.report.repairs
    }
}

impl fmt::Debug for PreparedCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedCall")
            .field("name", &self.tool.name())
            .field("arguments", &self.json)
            .finish_non_exhaustive()
    }
}
