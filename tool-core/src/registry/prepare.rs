//! The first step of every call: look the tool up, and repair and check the arguments.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::call_span::CallSpan;
use super::handler::Input;
use super::{DynTool, Registry};
use crate::arguments::{DEEPEST, Decoded, Decoder, REDACTED, Settings};
use crate::tool::{Context, Repair, ToolCall, ToolError, ToolResult};

/// A call that is checked and has not run. [`Registry::prepare`] makes it.
///
/// Dropping it runs nothing and asks no hook.
#[must_use = "a prepared call does nothing until it is run"]
pub struct PreparedCall<'a> {
    pub(super) span: CallSpan<'a>,
    pub(super) tool: &'a DynTool,
    /// Borrowed if it is the call's own text.
    pub(super) json: Cow<'a, str>,
    has_grown: bool,
    /// `None` once the call has started.
    pub(super) input: Option<Input>,
}

impl Registry {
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
        let (tool, real) = self.resolve(call, cx).map_err(|error| self.refuse(call, cx, error))?;
        if cx.is_cancelled() {
            return Err(self.refuse(call, cx, ToolError::cancelled()));
        }
        let mut span = CallSpan::start(self, call, real.as_ref(), Some(tool), cx);
        let decode = || match &real {
            None => tool.decode(call.arguments(), self.settings()),
            Some(real) => {
                let Decoded { input, json, repairs, has_grown } =
                    tool.decode(real.arguments(), self.settings())?;
                Ok(Decoded { input, json: Cow::Owned(json.into_owned()), repairs, has_grown })
            }
        };
        match span.catch_panic(decode).flatten() {
            Ok(Decoded { input, json, repairs, has_grown }) => {
                span.repairs = repairs;
                if tool.decoder().is_some_and(|it| it.has_secrets() || it.is_paged()) {
                    span.arguments = Some(json.as_ref().into());
                }
                Ok(PreparedCall { span, tool, json, has_grown, input: Some(input) })
            }
            Err(error) => Err(span.finish(Err(error))),
        }
    }

    /// The arguments of `call` without their [secrets](macro@crate::tool#parameters), to show or to
    /// log. If the tool has any, a value that is out of place is hidden too.
    pub fn redacted_arguments<'a>(&self, call: &'a ToolCall) -> Cow<'a, str> {
        match self.get(call.name()).filter(|tool| tool.meta_tool().is_none()) {
            Some(tool) => match tool.decoder().filter(|decoder| decoder.has_secrets()) {
                Some(decoder) => decoder.redact_text(call.arguments(), &self.settings()).into(),
                None => call.arguments().into(),
            },
            // A script, or a call under a misspelt name, may be meant for any tool.
            None if self.tools().iter().any(DynTool::has_secrets) => REDACTED.into(),
            None => call.arguments().into(),
        }
    }

    #[inline]
    pub(crate) fn settings(&self) -> Settings<'_> {
        Settings {
            repairs: self.repairs,
            max_bytes: self.limits.max_argument_bytes,
            max_depth: self.limits.max_argument_depth.min(DEEPEST),
            ignored_keys: &self.ignored_keys,
            ..Settings::STRICT
        }
    }
}

impl PreparedCall<'_> {
    /// The tool that the call names.
    pub fn tool(&self) -> &DynTool {
        self.tool
    }

    /// The arguments as the tool will get them: repaired, under their real names, with defaults.
    pub fn arguments(&self) -> Value {
        self.tool.arguments_with_defaults(&self.json).to_value()
    }

    /// The arguments for a call that is decided and run later. Each default is written out, unless
    /// the tool would not read it back.
    pub(super) fn json_for_later(&self) -> String {
        let is_valid = |json: &str| self.tool.decode(json, self.span.registry.settings()).is_ok();
        let fill = |decoder: &Decoder| decoder.with_valid_defaults(&self.json, &is_valid);
        let json = self.span.catch_panic(|| self.tool.with_current_decoder(fill));
        json.unwrap_or_else(|_| self.json.to_string())
    }

    /// Whether the call relies on a default that would be another if it were made again.
    pub(super) fn has_changing_default(&self) -> bool {
        let differs =
            |at_first: &Decoder| at_first.with_defaults(&self.json).to_value() != self.arguments();
        self.has_grown || self.tool.decoder().is_some_and(differs)
    }

    /// The repairs that the arguments needed.
    pub fn repairs(&self) -> &[Repair] {
        &self.span.repairs
    }
}

impl fmt::Debug for PreparedCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedCall")
            .field("name", &self.tool.name())
            .field("arguments", &self.tool.redacted(&self.json))
            .finish_non_exhaustive()
    }
}
