//! One session with a server, from its handshake until it breaks.

use std::ops::DerefMut;

use rmcp::model::{ClientRequest, CustomRequest, ErrorCode, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, PeerRequestOptions, RequestHandle, RunningService,
    serve_client_with_lifecycle_and_ct,
};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;

use super::caller::{CAPABILITIES, RESERVED};
use super::config::ServerConfig;
use super::event::Reporter;
use super::handler::Handler;
use super::http;
use super::message::explain_refusal;
use super::routing::{Router, Signals};
use super::tasks::Tasks;
use crate::tool::wording::clip;

const LOG_LEVEL: &str = "debug";

/// It closes when it is dropped.
pub(super) struct Connection {
    service: RunningService<RoleClient, Handler>,
    pub signals: Signals,
    offers_elicitation: bool,
    wants_log: bool,
}

impl Connection {
    /// Unless `is_legacy`, this tries 2026-07-28 first. Each attempt calls `transport`.
    pub async fn open<T: DerefMut<Target: Transport<RoleClient>> + Send + 'static>(
        transport: impl Fn() -> Result<T, String>,
        is_legacy: bool,
        config: &ServerConfig,
        reporter: &Reporter,
        tasks: &Tasks,
    ) -> Result<Self, String> {
        let &ServerConfig { offers_elicitation, wants_log, .. } = config;
        let modern = || vec![ProtocolVersion::V_2026_07_28];
        let mut lifecycle = if is_legacy {
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Auto { preferred_versions: modern(), legacy_version: None }
        };
        loop {
            let (signals, open) = (Signals::default(), tasks.running.token());
            let router = Router::new(
                transport()?,
                signals.clone(),
                reporter.clone(),
                offers_elicitation,
                open,
            );
            let is_auto = matches!(lifecycle, ClientLifecycleMode::Auto { .. });
            let stop = tasks.stop.child_token();
            match Box::pin(serve_client_with_lifecycle_and_ct(Handler, router, lifecycle, stop))
                .await
            {
                Ok(service) => return Ok(Self { service, signals, offers_elicitation, wants_log }),
                // A slow server reads the probe after rmcp has given up on it, and then refuses
                // the older handshake that follows.
                Err(ClientInitializeError::JsonRpcError(error))
                    if is_auto && error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION =>
                {
                    lifecycle = ClientLifecycleMode::Discover { preferred_versions: modern() };
                }
                Err(error) => return Err(explain_handshake(&error)),
            }
        }
    }

    /// Before 2026-07-28, the level belongs to the session. Later, each request carries it.
    pub async fn set_log_level(&self) {
        let logs = self.peer().peer_info().is_some_and(|info| info.capabilities.logging.is_some());
        if self.wants_log && logs && !self.is_modern() {
            let request = CustomRequest::new("logging/setLevel", Some(json!({"level": LOG_LEVEL})));
            let _the_tools_work_anyway =
                self.request(ClientRequest::CustomRequest(request), Map::new()).await;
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
    pub async fn request(
        &self,
        request: ClientRequest,
        mut meta: Map<String, Value>,
    ) -> Result<Value, ServiceError> {
        if self.wants_log {
            meta.insert(format!("{RESERVED}logLevel"), LOG_LEVEL.into());
        }
        if !self.offers_elicitation {
            meta.remove(CAPABILITIES);
        }
        if !self.is_modern() {
            meta.retain(|key, _| !key.starts_with(RESERVED));
        }
        let outcome = self.send_and_wait(request, meta).await;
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

    async fn send_and_wait(
        &self,
        request: ClientRequest,
        meta: Map<String, Value>,
    ) -> Result<Value, ServiceError> {
        let mut options = PeerRequestOptions::no_options();
        options.meta = Some(meta.into());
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
