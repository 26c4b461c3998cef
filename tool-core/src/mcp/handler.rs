//! Answers MCP requests from the registry, on any transport.

use std::pin::pin;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Server, progress, translate};
use crate::{Context, ToolCall, ToolResult};

/// Keeps rmcp's trait off the public [`Server`].
pub(super) struct Handler {
    server: Server,
    definitions: Vec<Tool>,
}

impl Handler {
    pub(super) fn new(server: &Server) -> Self {
        let definitions = server.tools.tools().iter().map(translate::definition).collect();
        Self { server: server.clone(), definitions }
    }

    /// The host's values, with a signal that belongs to this request alone.
    fn context(&self, request: &RequestContext<RoleServer>) -> Context {
        let http = request.extensions.get::<http::request::Parts>();
        let values = http.and_then(|http| http.extensions.get()).unwrap_or(&self.server.values);
        Context::for_call(Some(values), None)
    }

    /// A cancelled call is still awaited, so that the tool gets its grace.
    async fn execute(
        &self,
        call: &ToolCall,
        cx: Context,
        by_client: &CancellationToken,
    ) -> ToolResult {
        let _counted = self.server.calls.token();
        let mut running = pin!(self.server.tools.execute_with(call, &cx));
        tokio::select! {
            biased;
            () = by_client.cancelled() => {}
            () = self.server.stop_calls.cancelled() => {}
            result = &mut running => return result,
        }
        cx.cancel();
        running.await
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let Server { name, version, instructions, .. } = &self.server;
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(name, version));
        info.instructions.clone_from(instructions);
        info
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.definitions.iter().find(|tool| tool.name == name).cloned()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.definitions.clone()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call =
            ToolCall::from_value(params.name, &Value::Object(params.arguments.unwrap_or_default()))
                .with_id(request.id.to_string());
        let execute = |cx| self.execute(&call, cx, &request.ct);
        let result = progress::relay(&request, self.context(&request), execute).await;
        let Some(tool) = self.server.tools.get(call.name()) else {
            return Err(ErrorData::invalid_params(result.text().to_owned(), None));
        };
        let objects_only = request
            .protocol_version()
            .is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str());
        Ok(translate::result(tool, &result, objects_only).into())
    }
}
