//! Takes what a server sends unasked to whoever it is for: a call, the supervisor or the host.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientConfig, ClientJsonRpcMessage,
    ClientNotification, ClientRequest, ClientResult, CustomResult, ErrorCode, GetExtensions,
    GetMeta, JsonRpcMessage, ProgressToken, RequestId, ServerJsonRpcMessage, ServerNotification,
    ServerRequest,
};
use rmcp::service::{InboundStreamOrigin, NotificationContext, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::event::{EventKind, Reporter};
use crate::Progress;

pub(super) const ELICIT: &str = "elicitation/create";

/// What a server sends a call before its result.
pub(super) enum Update {
    Progress(Progress),
    Elicitation(Elicitation),
}

pub(super) struct Elicitation {
    pub params: Value,
    /// Closes when the server withdraws the question.
    pub answer: oneshot::Sender<Value>,
}

/// The way to a call. It travels in the extensions of its request, and of the server's questions.
#[derive(Clone)]
pub(super) struct Mailbox(pub mpsc::Sender<Update>);

impl Mailbox {
    /// The person's answer, or `None` if the call has ended.
    pub async fn ask(&self, params: Value) -> Option<Value> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Update::Elicitation(Elicitation { params, answer })).await.ok()?;
        answered.await.ok()
    }
}

/// What a connection tells its supervisor.
#[derive(Clone, Default)]
pub(super) struct Signals {
    pub broken: CancellationToken,
    pub list_changed: Arc<Notify>,
}

/// A transport that sorts messages in the order of the wire.
///
/// rmcp hands each notification to a task of its own, where a result would overtake its progress.
pub(super) struct Router<T> {
    transport: T,
    signals: Signals,
    calls: HashMap<RequestId, (Option<ProgressToken>, Mailbox)>,
    subscription: Option<RequestId>,
    /// Makes a shutdown wait until the transport has said goodbye.
    _open: TaskTrackerToken,
}

impl<T> Router<T> {
    pub fn new(transport: T, signals: Signals, open: TaskTrackerToken) -> Self {
        Self { transport, signals, calls: HashMap::new(), subscription: None, _open: open }
    }

    fn note_outgoing(&mut self, message: &mut ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) => {
                if let ClientRequest::SubscriptionsListenRequest(_) = sent.request {
                    self.subscription = Some(sent.id.clone());
                } else if let Some(mailbox) = sent.request.extensions_mut().remove() {
                    let token = sent.request.get_meta().get_progress_token();
                    self.forget_ended_calls();
                    self.calls.insert(sent.id.clone(), (token, mailbox));
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(notice) = &sent.notification {
                    self.forget(notice.params.request_id.as_ref());
                }
            }
            _ => {}
        }
    }

    fn route(&mut self, message: &mut ServerJsonRpcMessage) {
        match message {
            JsonRpcMessage::Response(response) => self.forget(Some(&response.id)),
            JsonRpcMessage::Error(error) => self.forget(error.id.as_ref()),
            JsonRpcMessage::Request(received) => {
                let attached = received.request.extensions_mut();
                if let Some(mailbox) = self.asking_call(attached.get()) {
                    attached.insert(mailbox);
                }
            }
            JsonRpcMessage::Notification(received) => self.deliver(&received.notification),
        }
    }

    fn forget(&mut self, id: Option<&RequestId>) {
        id.and_then(|id| self.calls.remove(id));
    }

    /// A request that fails in the transport gets no answer that would remove it.
    fn forget_ended_calls(&mut self) {
        self.calls.retain(|_, (_, mailbox)| !mailbox.0.is_closed());
    }

    /// Over stdio a question does not name its call. Among several calls, a guess could show one
    /// person's question to another.
    fn asking_call(&mut self, stream: Option<&InboundStreamOrigin>) -> Option<Mailbox> {
        self.forget_ended_calls();
        let call = match stream {
            Some(InboundStreamOrigin::OutboundRequest(id)) => self.calls.get(id),
            _ => self.calls.values().next().filter(|_| self.calls.len() == 1),
        };
        call.map(|(_, mailbox)| mailbox.clone())
    }

    fn deliver(&self, notification: &ServerNotification) {
        match notification {
            ServerNotification::ToolListChangedNotification(_) => {
                self.signals.list_changed.notify_one();
            }
            ServerNotification::ProgressNotification(notice) => {
                let report = &notice.params;
                let mut calls = self.calls.values();
                let call = calls.find(|(token, _)| token.as_ref() == Some(&report.progress_token));
                if let Some((_, mailbox)) = call {
                    let progress = Progress::new(report.progress);
                    let progress = report.total.into_iter().fold(progress, Progress::with_total);
                    let progress = report.message.iter().fold(progress, Progress::with_message);
                    let _call_lags_behind = mailbox.0.try_send(Update::Progress(progress));
                }
            }
            _ => {}
        }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Router<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.note_outgoing(&mut message);
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let mut message = self.transport.receive().await;
        match &mut message {
            Some(message) => self.route(message),
            None => self.signals.broken.cancel(),
        }
        message
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        // A server may wait for an open request before it exits.
        if let Some(id) = self.subscription.take() {
            let notice =
                CancelledNotification::new(CancelledNotificationParam::new(Some(id), None));
            let notice =
                JsonRpcMessage::notification(ClientNotification::CancelledNotification(notice));
            let _not_reading =
                timeout(Duration::from_millis(250), self.transport.send(notice)).await;
        }
        self.transport.close().await
    }
}

/// Answers a server's requests.
pub(super) struct Handler(pub Reporter);

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        match (request.method(), context.extensions.get::<Mailbox>()) {
            ("ping", _) => Ok(ClientResult::empty(())),
            (ELICIT, Some(call)) => {
                let asking = call.ask(json!(request)["params"].take());
                let answer = context.ct.run_until_cancelled(asking).await.flatten();
                let answer = answer.unwrap_or_else(|| json!({"action": "cancel"}));
                Ok(ClientResult::CustomResult(CustomResult(answer)))
            }
            (ELICIT, None) => Err(ErrorData::invalid_request(
                "the client cannot tell which call this question belongs to; make one call at a time",
                None,
            )),
            (method, _) => {
                let message = format!("the client does not offer `{method}`");
                Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
            }
        }
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        if notification.method() == "notifications/message" {
            let data = json!(notification)["params"]["data"].take();
            self.0
                .report(EventKind::Log, data.as_str().map_or_else(|| data.to_string(), Into::into));
        }
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let info = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {"form": {}, "url": {}}},
            "clientInfo": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(info).expect("this is the protocol's spelling")
    }
}
