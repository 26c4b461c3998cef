//! A tool's way back to the client.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rmcp::model::{
    CustomNotification, CustomRequest, RequestId, ServerNotification, ServerRequest,
};
use rmcp::service::{OriginatingRequestId, PeerRequestOptions, RequestContext, RequestHandle};
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::attached::{extension, lacks_session};
use super::logging::{Level, Threshold};
use super::reservation::Reservation;
use super::round::Round;
use super::translate::is_modern;
use crate::ToolError;
use crate::tool::wording::clip;

/// A client may have left without a word, so a request that it does not answer ends after this.
const MAX_WAIT: Duration = Duration::from_mins(15);

/// The client that made a call. A tool or hook finds it as `cx.value::<mcp::Client>()`.
///
/// Methods, parameters and results are the protocol's own, in plain JSON.
///
/// To ask the person for a value, [`Context::ask`](crate::Context::ask) is simpler.
///
/// ```
/// use tool_core::{Context, ToolError, mcp, serde_json::Value, tool};
///
/// /// Lists the folders that the client has open.
/// #[tool]
/// async fn folders(#[context] cx: &Context) -> Result<Value, ToolError> {
///     let client = cx.value::<mcp::Client>().ok_or("this tool needs an MCP client")?;
///     client.ask("folders", "roots/list", Value::Null).await
/// }
/// ```
#[derive(Clone)]
pub struct Client(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    peer: Peer<RoleServer>,
    call: RequestId,
    /// Fires when the call is answered, or cancelled by the client.
    call_ended: CancellationToken,
    /// Why no request can reach this client, if none can.
    unreachable: Option<&'static str>,
    log_level: Arc<Threshold>,
    meta: Map<String, Value>,
    /// `Some` in a call of 2026-07-28.
    round: Option<Arc<Round>>,
    /// Weak, since a tool may keep its client after the call has ended.
    reservation: Weak<Reservation>,
}

impl Client {
    /// The code of an error that says that this client cannot take the request. Nothing was sent.
    pub const UNSUPPORTED: &str = "client_unsupported";
    /// The code of an error that says that the client answered with an error, or went away.
    pub const FAILED: &str = "client_failed";

    pub(super) fn new(
        request: &RequestContext<RoleServer>,
        session_log_level: &Arc<Threshold>,
        round: Option<Arc<Round>>,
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
        Self(Arc::new(Parts {
            peer: request.peer.clone(),
            call: request.id.clone(),
            call_ended: request.ct.clone(),
            unreachable,
            log_level,
            meta: Map::clone(&request.meta),
            round,
            reservation: extension(request).map(Arc::downgrade).unwrap_or_default(),
        }))
    }

    /// The same client, for a call that must not start again. It refuses what would need that.
    #[cfg(feature = "scripts")]
    pub(crate) fn without_restarts(&self) -> Self {
        Self(Arc::new(Parts { round: None, ..Parts::clone(&self.0) }))
    }

    /// The `_meta` of the client's request, such as its `traceparent`. The client can put anything
    /// there, so it proves nothing about who is asking.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.0.meta
    }

    /// Gets the result of `elicitation/create`, `sampling/createMessage` or `roots/list` from a client
    /// of any revision. `key` names the request in an `input_required` result. `params` is an
    /// object, or null for none.
    ///
    /// For a client of 2026-07-28, the call [starts again](crate::Context::restarts_on_question)
    /// when the result has come. Requests that are awaited together go out together.
    ///
    /// An earlier client is sent the request, whatever its method. The wait counts towards the
    /// call's timeout, and dropping the future withdraws the request.
    ///
    /// # Errors
    ///
    /// [`UNSUPPORTED`](Self::UNSUPPORTED) if the client did not declare the capability, or has no
    /// session and needs one. [`FAILED`](Self::FAILED) if it gives no result within 15 minutes, and
    /// `cancelled` once the call has ended.
    pub async fn ask(&self, key: &str, method: &str, params: Value) -> Result<Value, ToolError> {
        self.ask_under(Some(key), method, params).await
    }

    pub(super) async fn ask_under(
        &self,
        key: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value, ToolError> {
        let Some(round) = self.round() else { return self.send_request(method, params).await };
        if let Some(capability) = self.missing_capability(method, &params) {
            round.note_missing(capability);
            return Err(undeclared(method, capability));
        }
        let rule = "from MCP 2026-07-28 on, it takes only valid requests for elicitation, sampling or roots";
        let answer = round.answer(key, method, checked(method, params)?);
        if let Some(answer) = answer.map_err(|_| unsupported(method, rule))? {
            return Ok(answer);
        }
        // The call is dropped now. Only a task that the tool spawned gets past this.
        self.0.call_ended.cancelled().await;
        Err(call_ended(method))
    }

    /// Whether the client's user can be asked in this mode of elicitation.
    #[cfg(feature = "mcp-client")]
    pub(crate) fn can_elicit(&self, mode: &str) -> bool {
        (self.0.round.is_some() || self.0.unreachable.is_none())
            && self.missing_capability("elicitation/create", &json!({"mode": mode})).is_none()
    }

    pub(super) fn round(&self) -> Option<&Arc<Round>> {
        self.0.round.as_ref()
    }

    async fn send_request(&self, method: &str, params: Value) -> Result<Value, ToolError> {
        if let Some(cause) = self.0.unreachable {
            return Err(unsupported(method, cause));
        }
        if let Some(capability) = self.missing_capability(method, &params) {
            return Err(undeclared(method, capability));
        }
        let mut request = CustomRequest::new(method, checked(method, params)?);
        // Over HTTP, this puts the request on the call's own stream, whichever task sends it.
        request.extensions.insert(OriginatingRequestId(self.0.call.clone()));
        let exchange = Box::pin(self.exchange(ServerRequest::CustomRequest(request)));
        let exchange = timeout(MAX_WAIT, exchange);
        let waiting = async {
            match self.0.reservation.upgrade() {
                Some(reservation) => reservation.without_slot(exchange).await,
                None => exchange.await,
            }
        };
        let cause = match self.0.call_ended.run_until_cancelled(waiting).await {
            Some(Ok(Ok(result))) => return Ok(result),
            Some(Ok(Err(ServiceError::McpError(error)))) => {
                format!("the client answered `{method}` with {}: {}", error.code.0, error.message)
            }
            Some(Ok(Err(error))) => format!("the client did not answer `{method}`: {error}"),
            Some(Err(_elapsed)) => format!(
                "the client did not answer `{method}` within 15 minutes; ask the user how to go on"
            ),
            None => return Err(call_ended(method)),
        };
        Err(ToolError::new(Self::FAILED, cause))
    }

    /// Sends a notification, such as `notifications/message` with a `level` and `data`.
    ///
    /// A log message below the client's level is dropped. So is any notification once the call has
    /// ended or the client has gone.
    ///
    /// A session's level is that of `logging/setLevel`, or `info`, and over HTTP its log goes on
    /// the `GET` stream. A client of 2026-07-28 gets a log only if its request's `_meta` has a
    /// level.
    ///
    /// # Errors
    ///
    /// If `params` is neither an object nor null, or a log message has no known `level`.
    pub async fn notify(&self, method: &str, params: Value) -> Result<(), ToolError> {
        if method == "notifications/message" && !self.0.log_level.admits(Level::of(&params)?) {
            return Ok(());
        }
        let notice = CustomNotification::new(method, checked(method, params)?);
        let sending = self.0.peer.send_notification(ServerNotification::CustomNotification(notice));
        let _nobody_listens = self.0.call_ended.run_until_cancelled(sending).await;
        Ok(())
    }

    async fn exchange(&self, request: ServerRequest) -> Result<Value, ServiceError> {
        let options = PeerRequestOptions::no_options();
        let mut open = OpenRequest(None);
        let sent = open.0.insert(self.0.peer.send_cancellable_request(request, options).await?);
        let answer = (&mut sent.rx).await;
        open.0 = None;
        Ok(json!(answer.map_err(|_| ServiceError::TransportClosed)??))
    }

    fn missing_capability(&self, method: &str, params: &Value) -> Option<&'static str> {
        let declared = match self.0.round {
            Some(_) => json!(self.meta().get("io.modelcontextprotocol/clientCapabilities")),
            None => json!(self.0.peer.peer_info().as_ref().map(|info| &info.capabilities)),
        };
        missing_capability(&declared, method, params)
    }
}

fn unsupported(method: &str, cause: &str) -> ToolError {
    let message = format!("the client cannot take `{method}`: {cause}. Go on without it");
    ToolError::new(Client::UNSUPPORTED, message)
}

fn undeclared(method: &str, capability: &str) -> ToolError {
    unsupported(method, &format!("it declared no `{capability}` capability"))
}

fn call_ended(method: &str) -> ToolError {
    let cause = format!("the call ended before the client answered `{method}`");
    ToolError::new(ToolError::CANCELLED, cause)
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
