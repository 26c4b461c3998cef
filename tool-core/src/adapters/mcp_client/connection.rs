//! One session with a server, from its handshake until it breaks.

use rmcp::model::{ClientRequest, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, PeerRequestOptions, RequestHandle, RunningService,
    serve_client_with_lifecycle_and_ct,
};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::event::Reporter;
use super::http;
use super::message::explain_refusal;
use super::routing::{Handler, Router, Signals};
use super::tasks::Tasks;
use crate::tool::wording::clip;

/// It closes when it is dropped.
pub(super) struct Connection {
    service: RunningService<RoleClient, Handler>,
    pub signals: Signals,
}

impl Connection {
    /// Unless `is_legacy`, this tries 2026-07-28 first.
    pub async fn open(
        transport: impl Transport<RoleClient> + 'static,
        is_legacy: bool,
        reporter: &Reporter,
        tasks: &Tasks,
    ) -> Result<Self, String> {
        let signals = Signals::default();
        let router = Router::new(transport, signals.clone(), tasks.running.token());
        let lifecycle = if is_legacy {
            ClientLifecycleMode::Initialize
        } else {
            let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
            ClientLifecycleMode::Auto { preferred_versions, legacy_version: None }
        };
        let (handler, stop) = (Handler(reporter.clone()), tasks.stop.child_token());
        match Box::pin(serve_client_with_lifecycle_and_ct(handler, router, lifecycle, stop)).await {
            Ok(service) => Ok(Self { service, signals }),
            Err(error) => Err(explain_handshake(&error)),
        }
    }

    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn revision(&self) -> ProtocolVersion {
        self.peer().peer_info().map(|info| info.protocol_version.clone()).unwrap_or_default()
    }

    pub fn is_modern(&self) -> bool {
        self.revision() >= ProtocolVersion::V_2026_07_28
    }

    /// Closes it even for the calls that still use it.
    pub fn close(&self) {
        self.service.cancellation_token().cancel();
    }

    /// Sends a request once. Dropping the future cancels it.
    ///
    /// The result is plain JSON, since rmcp's types refuse a whole result for one odd part.
    pub async fn request(&self, request: ClientRequest) -> Result<Value, ServiceError> {
        let outcome = self.send_and_wait(request).await;
        let is_broken = match &outcome {
            Err(ServiceError::TransportSend(error)) => !http::spares_connection(error),
            Err(ServiceError::TransportClosed) => true,
            _ => false,
        };
        if is_broken {
            self.signals.broken.cancel();
        }
        outcome
    }

    async fn send_and_wait(&self, request: ClientRequest) -> Result<Value, ServiceError> {
        let options = PeerRequestOptions::no_options();
        let mut open = CancelOnDrop(None);
        let sent = open.0.insert(self.peer().send_cancellable_request(request, options).await?);
        let answer = (&mut sent.rx).await;
        open.0 = None;
        Ok(json!(answer.map_err(|_| ServiceError::TransportClosed)??))
    }
}

struct CancelOnDrop(Option<RequestHandle<RoleClient>>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(request.cancel(None));
        }
    }
}

fn explain_handshake(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => explain_handshake(fallback),
        ClientInitializeError::TransportError { error, .. } => http::explain(error),
        ClientInitializeError::ConnectionClosed(_) => "it closed the connection".into(),
        ClientInitializeError::JsonRpcError(error) => {
            format!("the handshake failed: {}", explain_refusal(error))
        }
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            format!("it speaks only the revisions {}", clip(&json!(server_supported).to_string()))
        }
        other => format!("its answer to the handshake is not MCP: {}", clip(&other.to_string())),
    }
}

pub(super) fn explain(error: &ServiceError) -> String {
    match error {
        ServiceError::TransportSend(error) => http::explain(error),
        ServiceError::TransportClosed => "it closed the connection".into(),
        ServiceError::McpError(error) => explain_refusal(error),
        ServiceError::ResponseTooLarge { max_line_length } => {
            format!("its answer is over the limit of {max_line_length} bytes")
        }
        other => other.to_string(),
    }
}
