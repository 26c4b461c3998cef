//! Answers MCP requests from the registry, on any transport.

use std::pin::pin;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::attached::extension;
use super::logging::{Level, Threshold};
use super::odd_arguments::OddArguments;
use super::{Client, Server, progress, translate};
use crate::{Context, ToolCall, ToolResult};

/// Keeps rmcp's trait off the public [`Server`].
pub(super) struct Handler {
    server: Arc<Server>,
    definitions: Arc<[Tool]>,
    session_log_level: Arc<Threshold>,
}

impl Handler {
    pub(super) fn new(server: &Server) -> Self {
        let definitions = server.tools.tools().iter().map(translate::definition).collect();
        Self::of(Arc::new(server.clone()), definitions)
    }

    #[cfg(feature = "mcp")]
    pub(super) fn for_another_client(&self) -> Self {
        Self::of(Arc::clone(&self.server), Arc::clone(&self.definitions))
    }

    fn of(server: Arc<Server>, definitions: Arc<[Tool]>) -> Self {
        Self { server, definitions, session_log_level: Threshold::new(Some(Level::INFO)).into() }
    }

    /// The host's values and the client, with a signal that belongs to this request alone.
    fn context(&self, request: &RequestContext<RoleServer>) -> Context {
        let values = self.server.values.overlaid_with(extension(request));
        let client = Client::new(request, &self.session_log_level);
        values.with_value(client)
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

#[expect(deprecated, reason = "logging is, in 2026-07-28, but clients of each revision use it")]
impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let Server { name, version, instructions, .. } = &*self.server;
        let mut info = ServerConfig::new(
            ServerCapabilities::builder().enable_logging().enable_tools().build(),
        )
        .with_server_info(Implementation::new(name, version));
        info.instructions.clone_from(instructions);
        info
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.definitions.iter().find(|tool| tool.name == name).cloned()
    }

    async fn set_level(
        &self,
        params: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.session_log_level.set(Level::named(&json!(params.level)));
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.definitions.to_vec()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = match extension(&request) {
            Some(OddArguments(arguments)) => ToolCall::from_value(params.name, arguments),
            None => ToolCall::from_value(
                params.name,
                &Value::Object(params.arguments.unwrap_or_default()),
            ),
        };
        let call = call.with_id(request.id.to_string());
        let execute = |cx| self.execute(&call, cx, &request.ct);
        // Boxed, since rmcp moves the future of each request several times.
        let result = Box::pin(progress::relay(&request, self.context(&request), execute)).await;
        let Some(tool) = self.server.tools.get(call.name()) else {
            return Err(ErrorData::invalid_params(result.text().to_owned(), None));
        };
        let objects_only = !translate::is_modern(&request);
        Ok(translate::result(tool, &result, objects_only).into())
    }
}
