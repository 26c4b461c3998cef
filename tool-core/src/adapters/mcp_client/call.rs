//! One call of a server's tool.

use std::sync::Arc;

use rmcp::model::CallToolRequestParams;
use serde_json::Value;
use tokio_util::sync::DropGuard;

use super::caller;
use super::open_call::OpenCall;
use super::paused::{Key, PausedCalls};
use super::rounds::unknown_outcome;
use super::status::Server;
use crate::__private::mcp_result;
use crate::{Context, ToolError, ToolOutput};

/// A tool on a server.
pub(super) struct RemoteTool {
    pub server: Server,
    /// As the server spells it.
    pub name: String,
    pub paused: PausedCalls,
    pub _keep_running: Arc<DropGuard>,
}

impl RemoteTool {
    pub async fn call(
        self: Arc<Self>,
        arguments: Value,
        cx: Context,
    ) -> Result<ToolOutput, ToolError> {
        let mut params = CallToolRequestParams::new(self.name.clone());
        params.arguments = serde_json::from_value(arguments).ok();
        let key = cx.restart().map(|restart| Key::new(restart.chain_id(), &params));
        let resumed = key.as_ref().and_then(|key| self.paused.take(key));
        let call =
            resumed.unwrap_or_else(|| OpenCall::new(&self.server, params, caller::meta(&cx)));

        let mut guard = PauseOnDrop { call: None, key, tool: &self, cx: &cx };
        let finishing = guard.call.insert(call).finish(&self.server.name, &cx);
        let result = cx.unless_cancelled(finishing).await;
        guard.call = None;
        let result = result.ok_or_else(|| unknown_outcome(&self.server, "it was told to stop"));
        mcp_result::outcome(result??, caller::reader(&cx))
    }
}

/// Keeps a call open when its caller [starts again](Context::restarts_on_question) to get an
/// answer. The server would otherwise get the call twice.
struct PauseOnDrop<'a> {
    call: Option<OpenCall>,
    key: Option<Key>,
    tool: &'a RemoteTool,
    cx: &'a Context,
}

impl Drop for PauseOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((key, call)) = self.key.take().zip(self.call.take())
            && self.cx.restart().is_some_and(|restart| restart.is_pausing())
        {
            self.tool.paused.keep(key, self.cx.principal().cloned(), call);
        }
    }
}
