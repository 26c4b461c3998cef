//! A tool's way back to the client.

use std::fmt;
use std::sync::Arc;

use rmcp::model::{
    CustomNotification, CustomRequest, RequestId, ServerNotification, ServerRequest,
};
use rmcp::service::{OriginatingRequestId, PeerRequestOptions, RequestContext, RequestHandle};
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::attached::lacks_session;
use super::logging::{Level, Threshold};
use super::translate::is_modern;
use crate::ToolError;
use crate::wording::clip;

/// The client that made a call. A tool or hook finds it as `cx.value::<mcp::Client>()`.
///
/// Methods, parameters and results are the protocol's own, in plain JSON.
///
/// ```
/// use tool_core::{Context, ToolError, mcp, serde_json::json, tool};
///
/// /// Asks the user whether to go on.
/// #[tool]
/// async fn confirm(#[context] cx: &Context, question: String) -> Result<bool, ToolError> {
///     let Some(client) = cx.value::<mcp::Client>() else { return Ok(false) };
///     let form = json!({"type": "object", "properties": {}});
///     let params = json!({"message": question, "requestedSchema": form});
///     Ok(client.request("elicitation/create", params).await?["action"] == "accept")
/// }
/// ```
#[derive(Clone)]
pub struct Client {
    peer: Peer<RoleServer>,
    call: RequestId,
    /// Fires when the call is answered, or cancelled by the client.
    call_ended: CancellationToken,
    /// Why no request can reach this client, if none can.
    unreachable: Option<&'static str>,
    log_level: Arc<Threshold>,
}

impl Client {
    /// The code of an error that says that this client cannot take the request. Nothing was sent.
    pub const UNSUPPORTED: &str = "client_unsupported";
    /// The code of an error that says that the client answered with an error, or went away.
    pub const FAILED: &str = "client_failed";

    pub(super) fn new(
        request: &RequestContext<RoleServer>,
        session_log_level: &Arc<Threshold>,
    ) -> Self {
        let unreachable = if is_modern(request) {
            Some("from MCP 2026-07-28 on, a server sends no requests")
        } else if lacks_session(request) {
            Some("the server keeps no session for it")
        } else {
            None
        };
        let log_level = match unreachable {
            Some(_) => Threshold::new(Level::named(&json!(request.meta.log_level()))).into(),
            None => Arc::clone(session_log_level),
        };
        Self {
            peer: request.peer.clone(),
            call: request.id.clone(),
            call_ended: request.ct.clone(),
            unreachable,
            log_level,
        }
    }

    /// Sends a request, such as `elicitation/create`, `sampling/createMessage` or `roots/list`, and
    /// returns its result. `params` is an object, or null for none.
    ///
    /// The wait counts towards the call's timeout. Dropping the future withdraws the request.
    ///
    /// # Errors
    ///
    /// [`UNSUPPORTED`](Self::UNSUPPORTED) if the client did not declare the capability, has no
    /// session, or speaks 2026-07-28, in which a server sends no requests.
    /// [`FAILED`](Self::FAILED) if it gives no result, and `cancelled` once the call has ended.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, ToolError> {
        self.check_support(method, &params)?;
        let mut request = CustomRequest::new(method, checked(method, params)?);
        // Over HTTP, this puts the request on the call's own stream, whichever task sends it.
        request.extensions.insert(OriginatingRequestId(self.call.clone()));
        let exchange = self.exchange(ServerRequest::CustomRequest(request));
        let cause = match self.call_ended.run_until_cancelled(exchange).await {
            Some(Ok(result)) => return Ok(result),
            Some(Err(ServiceError::McpError(error))) => {
                format!("the client answered `{method}` with {}: {}", error.code.0, error.message)
            }
            Some(Err(error)) => format!("the client did not answer `{method}`: {error}"),
            None => {
                let cause = format!("the call ended before the client answered `{method}`");
                return Err(ToolError::new(ToolError::CANCELLED, cause));
            }
        };
        Err(ToolError::new(Self::FAILED, cause))
    }

    /// Sends a notification, such as `notifications/message` with a `level` and `data`.
    ///
    /// A log message below the client's level is dropped. So is any notification once the call has
    /// ended or the client has gone.
    ///
    /// # Errors
    ///
    /// If `params` is neither an object nor null, or a log message has no known `level`.
    pub async fn notify(&self, method: &str, params: Value) -> Result<(), ToolError> {
        if method == "notifications/message" && !self.log_level.admits(Level::of(&params)?) {
            return Ok(());
        }
        let notice = CustomNotification::new(method, checked(method, params)?);
        let sending = self.peer.send_notification(ServerNotification::CustomNotification(notice));
        let _nobody_listens = self.call_ended.run_until_cancelled(sending).await;
        Ok(())
    }

    async fn exchange(&self, request: ServerRequest) -> Result<Value, ServiceError> {
        let options = PeerRequestOptions::no_options();
        let mut open = OpenRequest(None);
        let sent = open.0.insert(self.peer.send_cancellable_request(request, options).await?);
        let answer = (&mut sent.rx).await;
        open.0 = None;
        Ok(json!(answer.map_err(|_| ServiceError::TransportClosed)??))
    }

    fn check_support(&self, method: &str, params: &Value) -> Result<(), ToolError> {
        let declared = json!(self.peer.peer_info().as_ref().map(|info| &info.capabilities));
        let cause = if let Some(cause) = self.unreachable {
            cause.to_owned()
        } else if let Some(capability) = missing_capability(&declared, method, params) {
            format!("it declared no `{capability}` capability")
        } else {
            return Ok(());
        };
        let message = format!("the client cannot take `{method}`: {cause}. Go on without it");
        Err(ToolError::new(Self::UNSUPPORTED, message))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

/// Tells the client when nobody waits for its answer any more, so that it can close its dialog.
struct OpenRequest(Option<RequestHandle<RoleServer>>);

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(request.cancel(None));
        }
    }
}

fn missing_capability(declared: &Value, method: &str, params: &Value) -> Option<&'static str> {
    let needed = match method {
        "roots/list" => "roots",
        "sampling/createMessage" if params.get("tools").is_some() => "sampling.tools",
        "sampling/createMessage" => "sampling",
        "elicitation/create" if params["mode"] == "url" => "elicitation.url",
        // A client that names no mode takes forms.
        "elicitation/create" if declared["elicitation"]["url"].is_null() => "elicitation",
        "elicitation/create" => "elicitation.form",
        _ => return None,
    };
    needed.split('.').fold(declared, |parent, key| &parent[key]).is_null().then_some(needed)
}

fn checked(method: &str, params: Value) -> Result<Option<Value>, ToolError> {
    match params {
        Value::Null => Ok(None),
        Value::Object(_) => Ok(Some(params)),
        other => Err(ToolError::new(
            ToolError::TOOL_ERROR,
            format!("the params of `{method}` must be an object, not {}", clip(&other.to_string())),
        )),
    }
}
