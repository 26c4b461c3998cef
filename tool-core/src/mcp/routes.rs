//! Runs the calls that an author's own rmcp server routes to a registry.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, LazyLock};

use rmcp::ErrorData;
use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse};
use tokio_util::sync::CancellationToken;

use super::call::Caller;
use super::logging::{Level, Threshold};
use super::state::StateKey;
use super::translate;
use crate::{Context, Registry};

/// rmcp may build a router for each request, and every round of a call needs the same key.
static PROCESS_KEY: LazyLock<StateKey> = LazyLock::new(StateKey::random);

/// A route for each of the registry's tools. [`Routes`] has the settings.
///
/// Each call goes through the registry, with its repairs, limits and hooks. A tool or hook finds
/// rmcp's request as `cx.value::<RequestContext<RoleServer>>()`.
pub fn router<S: Send + Sync + 'static>(tools: &Registry) -> ToolRouter<S> {
    Routes::new(tools).into_router()
}

/// The settings of a [`router`].
#[derive(Clone)]
pub struct Routes {
    tools: Registry,
    values: Context,
    state_key: StateKey,
}

impl Routes {
    /// Routes for the tools that the registry has now.
    pub fn new(tools: &Registry) -> Self {
        Self { tools: tools.clone(), values: Context::new(), state_key: PROCESS_KEY.clone() }
    }

    /// Attaches a value to the [`Context`] of every call.
    #[must_use]
    pub fn with_value<T: Any + Send + Sync>(self, value: T) -> Self {
        Self { values: self.values.with_value(value), ..self }
    }

    /// As [`Server::with_state_key`](super::Server::with_state_key). The default is random for each
    /// process.
    #[must_use]
    pub fn with_state_key(self, key: [u8; 32]) -> Self {
        Self { state_key: StateKey::new(key), ..self }
    }

    /// The router, to be added to the server's own. Of two routes with one name, rmcp keeps the later.
    pub fn into_router<S: Send + Sync + 'static>(self) -> ToolRouter<S> {
        let shared = Arc::new(self);
        shared.tools.shown_to_anyone().iter().fold(ToolRouter::new(), |router, tool| {
            let routes = Arc::clone(&shared);
            router.with_route(ToolRoute::new_dyn(translate::definition(tool), move |call| {
                Box::pin(Arc::clone(&routes).run(call))
            }))
        })
    }

    fn run<S>(
        self: Arc<Self>,
        call: ToolCallContext<'_, S>,
    ) -> impl Future<Output = Result<CallToolResponse, ErrorData>> + use<S> {
        let mut params = CallToolRequestParams::new(call.name);
        params.arguments = call.arguments;
        params.input_responses = call.input_responses;
        params.request_state = call.request_state;
        let request = call.request_context;
        async move {
            let caller = Caller {
                tools: &self.tools,
                values: &self.values.clone().with_value(request.clone()),
                session_log_level: &Threshold::new(Some(Level::INFO)).into(),
                state_key: &self.state_key,
                // The author's server stops its calls through their requests.
                stop: &CancellationToken::new(),
            };
            caller.run(params, &request).await
        }
    }
}

impl fmt::Debug for Routes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Routes").field("tools", &self.tools).finish_non_exhaustive()
    }
}
