//! Answers MCP requests from the registry, on any transport.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use super::attached::lacks_session;
use super::call::Responder;
use super::logging::{self, Level, Threshold};
use super::server::Server;
use super::translate;
use crate::tool::wording::clip;
use crate::{Context, Registry};

/// Serves one session, or one request that has none. It keeps rmcp's trait off the public [`Server`].
pub(super) struct Handler {
    server: Arc<Server>,
    /// What an HTTP layer attached to the request for which rmcp made this handler.
    from_layer: Option<Context>,
    /// Made with the handler, so that a change just before the client listens is not lost.
    changes: watch::Receiver<Arc<Registry>>,
    session_log_level: Arc<Threshold>,
    session_values: OnceLock<Context>,
    /// Ends the task that tells a client before 2026-07-28 of changes.
    notifier: OnceLock<DropGuard>,
}

impl Handler {
    pub fn new(server: Arc<Server>, from_layer: Option<Context>) -> Self {
        Self {
            changes: server.tools.subscribe(),
            server,
            from_layer,
            session_log_level: Threshold::new(Some(Level::INFO)).into(),
            session_values: OnceLock::new(),
            notifier: OnceLock::new(),
        }
    }

    fn tools(&self) -> Arc<Registry> {
        Arc::clone(&self.changes.borrow())
    }

    fn responder<'a>(
        &'a self,
        tools: &'a Registry,
        request: &RequestContext<RoleServer>,
    ) -> Responder<'a> {
        Responder {
            tools,
            values: self.values(request),
            session_log_level: &self.session_log_level,
            state_key: &self.server.state_key,
            stop: &self.server.stop_calls,
        }
    }

    /// The server's values, and the session's if the request belongs to one.
    fn values(&self, request: &RequestContext<RoleServer>) -> &Context {
        let Server { values, session_values, .. } = &*self.server;
        if session_values.is_empty() || lacks_session(request) {
            return values;
        }
        self.session_values
            .get_or_init(|| session_values.iter().fold(values.clone(), |cx, attach| attach(cx)))
    }
}

#[expect(deprecated, reason = "logging is, in 2026-07-28, but clients of each revision use it")]
impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let Server { name, version, instructions, .. } = &*self.server;
        let capabilities = ServerCapabilities::builder()
            .enable_logging()
            .enable_tools()
            .enable_tool_list_changed();
        let mut info = ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new(name, version));
        info.instructions.clone_from(instructions);
        info
    }

    /// rmcp checks the `Mcp-Param-*` headers against this, so its error would reveal a hidden tool.
    /// It makes a new handler for each check, even in a session.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let cx = self.server.values.overlaid_with(self.from_layer.as_ref());
        self.tools().get_callable(name, &cx).map(translate::definition)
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
        params: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        logging::check_requested_level(&request)?;
        // Some clients ask for the first page with an empty cursor.
        if params.and_then(|params| params.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            let message =
                "this server lists all tools at once and gave no `cursor`; ask without one";
            return Err(ErrorData::invalid_params(message, None));
        }
        Ok(ListToolsResult::with_all_items(self.responder(&self.tools(), &request).list(&request)))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let _counted = self.server.calls.token();
        self.responder(&self.tools(), &request).call(params, &request).await
    }

    /// rmcp takes a request whose parameters it cannot read for one of an unknown method.
    async fn on_custom_request(
        &self,
        unread: CustomRequest,
        request: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(match unread.method.as_str() {
            "logging/setLevel" if !translate::is_modern(&request) => logging::bad_level(),
            method => {
                let cause =
                    format!("this server has no method `{}`; it offers tools", clip(method));
                ErrorData::new(ErrorCode::METHOD_NOT_FOUND, cause, None)
            }
        })
    }

    async fn on_initialized(&self, notice: NotificationContext<RoleServer>) {
        self.notifier.get_or_init(|| {
            let (mut changes, stop) = (self.changes.clone(), self.server.stop_calls.child_token());
            tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
                while changes.changed().await.is_ok() {
                    let _nobody_listens = notice.peer.notify_tool_list_changed().await;
                }
            }));
            stop.drop_guard()
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.changes.clone();
        let notifying = async {
            while changes.changed().await.is_ok() {
                let _not_subscribed = subscription.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = notifying => {}
            () = subscription.cancelled() => {}
            () = self.server.stop_calls.cancelled() => {}
        }
        Ok(())
    }
}
