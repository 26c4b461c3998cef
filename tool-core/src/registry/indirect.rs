//! Calls of a name that is not in the table: those of the search pair, and those of no tool.
//!
//! A call of `call_tool` is unwrapped before anything sees it. Only its finished result gets the name
//! that the model called, which Gemini wants back.

use std::borrow::Cow;

use super::no_such_tool;
use super::report::Report;
use super::supervise::cancellation;
use crate::adapters::search::{CALL_TOOL, NATIVE_SEARCH, Pair, SEARCH_TOOLS};
use crate::arguments::{Decoded, parse_checked};
use crate::{Context, DynTool, PreparedCall, Registry, ToolCall, ToolError, ToolResult};

impl Registry {
    /// The tool that a caller can call by this name, which may be one of the pair.
    pub(crate) fn get_callable(&self, name: &str, cx: &Context) -> Option<&DynTool> {
        self.get_for(name, cx).or_else(|| {
            let tool = match name {
                SEARCH_TOOLS | NATIVE_SEARCH => &Pair::plain().search,
                CALL_TOOL => &Pair::plain().call,
                _ => return None,
            };
            self.findable_tools(cx).next().map(|_| tool)
        })
    }

    /// The tool that `call` is meant for, and the call as that tool gets it.
    pub(super) fn resolve(
        &self,
        call: &ToolCall,
        cx: &Context,
    ) -> Result<(&DynTool, ToolCall), ToolError> {
        let tool =
            self.get_callable(call.name(), cx).ok_or_else(|| self.unknown(call.name(), cx))?;
        if tool.name() != CALL_TOOL || self.get(CALL_TOOL).is_some() {
            return Ok((tool, ToolCall::new(tool.name(), call.arguments()).with_id(call.id())));
        }
        let wrapper = parse_checked(&tool.decode(call.arguments(), self.settings())?.json);
        let name = wrapper["name"].as_str().unwrap_or_default();
        let tool = match self.get_callable(name, cx) {
            Some(tool) if tool.defers_loading() => tool,
            // An MCP client may have rules for a listed tool, which this must not get around.
            Some(_) => {
                let message = format!("`{name}` is among your own tools; call it directly");
                return Err(ToolError::new(ToolError::INVALID_INPUT, message));
            }
            None => return Err(self.unknown(name, cx)),
        };
        let arguments = &wrapper["arguments"];
        let arguments = if arguments.is_null() { "{}".into() } else { arguments.to_string() };
        Ok((tool, ToolCall::new(name, arguments).with_id(call.id())))
    }

    fn unknown(&self, name: &str, cx: &Context) -> ToolError {
        let mut message = no_such_tool(name, self.tools_for(cx));
        if self.findable_tools(cx).next().is_some() {
            message = format!("{message} (`{SEARCH_TOOLS}` finds tools by what they do)");
        }
        ToolError::new(ToolError::UNKNOWN_TOOL, message)
    }

    /// As [`prepare`](Self::prepare), which stays quick by leaving these calls to this.
    #[cold]
    pub(super) fn prepare_indirect<'a>(
        &'a self,
        call: &'a ToolCall,
        cx: &'a Context,
    ) -> Result<PreparedCall<'a>, ToolResult> {
        let (tool, real) = self.resolve(call, cx).map_err(|error| self.refuse(call, cx, error))?;
        let mut report = Report::start(self, call, Some(&real), cx, tool.tool_name().clone());
        if cx.is_cancelled() {
            return Err(report.finish(Err(cancellation())));
        }
        let Decoded { input, json, repairs } = report
            .catch_panic(|| tool.decode(real.arguments(), self.settings()))
            .flatten()
            .map_err(|error| report.finish(Err(error)))?;
        report.repairs = repairs;
        Ok(PreparedCall::new(report, tool, Cow::Owned(json.into_owned()), input))
    }
}

impl ToolCall {
    /// Gives this call the arguments of `real`, which it was [resolved](Registry::resolve) to.
    pub(super) fn take_arguments_of(&mut self, real: &Self) {
        self.set_arguments(if self.name() == CALL_TOOL && real.name() != CALL_TOOL {
            format!(r#"{{"name":"{}","arguments":{}}}"#, real.name(), real.arguments())
        } else {
            real.arguments().into()
        });
    }
}
