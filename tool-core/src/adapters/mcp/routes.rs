//! Runs the calls that an author's own rmcp server routes to a registry.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, LazyLock};

use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, Tool};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio_util::sync::CancellationToken;

use super::call::{Responder, for_clients};
use super::logging::{Level, Threshold};
use super::state::StateKey;
use super::translate;
use crate::{Context, Registry};

/// rmcp may build a router for each request, and every round of a call needs the same key.
static PROCESS_KEY: LazyLock<StateKey> = LazyLock::new(StateKey::random);

/// A route for each of the registry's tools that is not hidden. [`Routes`] has the settings, and
/// serves tools that only some callers can see.
///
/// Each call goes through the registry, with its repairs, limits and hooks. What rmcp would extract
/// from the request is in the [`Context`] of tools and hooks: the `RequestContext<RoleServer>`,
/// `Peer<RoleServer>`, `RequestMetaObject` and `CancellationToken`, and over HTTP the request's `Parts`.
pub fn router<S: Send + Sync + 'static>(tools: &Registry) -> ToolRouter<S> {
    Routes::new(tools).router()
}

/// Builds rmcp routes from a registry, with settings. [`router`] is the shortcut for the defaults.
#[derive(Clone)]
pub struct Routes {
    tools: Arc<Registry>,
    values: Context,
    state_key: StateKey,
    /// Never changed, since `logging/setLevel` goes to the author's handler.
    log_level: Arc<Threshold>,
    /// Never cancelled, since the author's server stops its calls through their requests.
    stop: CancellationToken,
}

impl Routes {
    /// Routes for the tools that the registry has now.
    pub fn new(tools: &Registry) -> Self {
        Self {
            tools: for_clients(tools.clone()),
            values: Context::new(),
            state_key: PROCESS_KEY.clone(),
            log_level: Threshold::new(Some(Level::INFO)).into(),
            stop: CancellationToken::new(),
        }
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
    ///
    /// rmcp lists every route to everyone, so a tool that a
    /// [visibility hook](Registry::add_visibility_hook) hides from an unknown caller gets none.
    /// [`list_for`](Self::list_for) and [`call_for`](Self::call_for) serve those too.
    pub fn router<S: Send + Sync + 'static>(&self) -> ToolRouter<S> {
        let shared = Arc::new(self.clone());
        let shown = self.tools.shown_tools(&self.values);
        shown.iter().fold(ToolRouter::new(), |router, tool| {
            let routes = Arc::clone(&shared);
            router.with_route(ToolRoute::new_dyn(translate::definition(tool), move |call| {
                let (routes, (params, request)) = (Arc::clone(&routes), into_parts(call));
                Box::pin(async move { routes.call_for(params, &request).await })
            }))
        })
    }

    /// The registry's tools that are [visible](Registry::add_visibility_hook) to the caller of
    /// `request`, for the server's own `list_tools`.
    pub fn list_for(&self, request: &RequestContext<RoleServer>) -> Vec<Tool> {
        self.responder(&self.values_for(request)).list(request)
    }

    /// Runs a call of any tool that is visible to the caller of `request`, for the server's own
    /// `call_tool`.
    pub async fn call_for(
        &self,
        params: CallToolRequestParams,
        request: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.responder(&self.values_for(request)).call(params, request).await
    }

    /// What rmcp's extractors give. A value of the same type from the author wins.
    fn values_for(&self, request: &RequestContext<RoleServer>) -> Context {
        let extracted = Context::new()
            .with_value(request.clone())
            .with_value(request.peer.clone())
            .with_value(request.meta.clone())
            .with_value(request.ct.clone());
        let head = request.extensions.get::<http::request::Parts>().cloned();
        head.into_iter().fold(extracted, Context::with_value).overlaid_with(Some(&self.values))
    }

    fn responder<'a>(&'a self, values: &'a Context) -> Responder<'a> {
        Responder {
            tools: &self.tools,
            values,
            session_log_level: &self.log_level,
            state_key: &self.state_key,
            stop: &self.stop,
        }
    }
}

fn into_parts<S>(
    call: ToolCallContext<'_, S>,
) -> (CallToolRequestParams, RequestContext<RoleServer>) {
    let mut params = CallToolRequestParams::new(call.name);
    params.arguments = call.arguments;
    params.input_responses = call.input_responses;
    params.request_state = call.request_state;
    (params, call.request_context)
}

impl fmt::Debug for Routes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Routes").field("tools", &self.tools).finish_non_exhaustive()
    }
}
