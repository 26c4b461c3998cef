//! Takes what a server sends unasked to whoever it is for: a call, the supervisor or the host.

use std::collections::HashMap;
use std::ops::DerefMut;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ClientRequest, GetExtensions, GetMeta, JsonRpcMessage, ProgressToken, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::InboundStreamOrigin;
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::event::{EventKind, Reporter};
use crate::Progress;

// rmcp queues what it cannot send yet without a bound, so a server is dropped at these limits.

/// How many requests a server may send in a minute, besides one for each call.
const MAX_REQUESTS: usize = 5000;
/// How long an answer or a cancellation may wait to be sent. A call has its own timeout.
const MAX_STALL: Duration = Duration::from_secs(10);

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
    /// How many notices of a change have come since the list was last asked for and given.
    pub unread_notices: watch::Sender<usize>,
    /// Why the client broke it off, if it did.
    pub fault: Arc<OnceLock<&'static str>>,
}

impl Signals {
    fn break_off(&self, fault: &'static str) {
        self.fault.get_or_init(|| fault);
        self.broken.cancel();
    }
}

/// A transport that sorts messages in the order of the wire.
///
/// rmcp hands each notification to a task of its own, where a result would overtake its progress.
pub(super) struct Router<T> {
    transport: T,
    signals: Signals,
    reporter: Reporter,
    offers_elicitation: bool,
    calls: HashMap<RequestId, (Option<ProgressToken>, Mailbox)>,
    subscription: Option<RequestId>,
    /// The requests of the server that count towards [`MAX_REQUESTS`].
    requests: usize,
    counting_since: Instant,
    /// Makes a shutdown wait until the transport has said goodbye.
    _open: TaskTrackerToken,
}

impl<T> Router<T> {
    pub fn new(
        transport: T,
        signals: Signals,
        reporter: Reporter,
        offers_elicitation: bool,
        open: TaskTrackerToken,
    ) -> Self {
        Self {
            transport,
            signals,
            reporter,
            offers_elicitation,
            calls: HashMap::new(),
            subscription: None,
            requests: 0,
            counting_since: Instant::now(),
            _open: open,
        }
    }

    fn note_outgoing(&mut self, message: &mut ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) => {
                if let ClientRequest::InitializeRequest(handshake) = &mut sent.request {
                    let modes = serde_json::from_value(json!({"form": {}, "url": {}})).ok();
                    handshake.params.capabilities.elicitation =
                        modes.filter(|_| self.offers_elicitation);
                } else if let ClientRequest::SubscriptionsListenRequest(_) = sent.request {
                    self.subscription = Some(sent.id.clone());
                } else if let Some(mailbox) = sent.request.extensions_mut().remove() {
                    let token = sent.request.get_meta().get_progress_token();
                    self.forget_ended_calls();
                    self.calls.insert(sent.id.clone(), (token, mailbox));
                    self.requests = self.requests.saturating_sub(1);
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
                if self.counting_since.elapsed() > Duration::from_mins(1) {
                    (self.requests, self.counting_since) = (0, Instant::now());
                }
                self.requests += 1;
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
                self.signals.unread_notices.send_modify(|count| *count += 1);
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
            other if other.method() == "notifications/message" => {
                let data = json!(other)["params"]["data"].take();
                let text = data.as_str().map_or_else(|| data.to_string(), Into::into);
                self.reporter.report(EventKind::Log, text);
            }
            _ => {}
        }
    }
}

impl<T: DerefMut<Target: Transport<RoleClient>> + Send> Transport<RoleClient> for Router<T> {
    type Error = <T::Target as Transport<RoleClient>>::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.note_outgoing(&mut message);
        let is_request = matches!(message, JsonRpcMessage::Request(_));
        let earlier_calls: Option<Vec<_>> =
            (!is_request).then(|| self.calls.values().map(|(_, call)| call.clone()).collect());
        let (sending, signals) = (self.transport.send(message), self.signals.clone());
        async move {
            let mut sending = pin!(sending);
            if let Some(calls) = earlier_calls {
                tokio::select! {
                    biased;
                    outcome = &mut sending => return outcome,
                    () = stall(calls) => signals.break_off("it has stopped reading its messages"),
                }
            }
            sending.await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let mut message = self.transport.receive().await;
        match &mut message {
            Some(message) => self.route(message),
            None => self.signals.broken.cancel(),
        }
        if self.requests > MAX_REQUESTS {
            self.signals.break_off("it flooded the client with requests");
            return None;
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

/// A server with one thread reads nothing while it works, so the time counts from the end of `calls`.
async fn stall(calls: Vec<Mailbox>) {
    for call in calls {
        call.0.closed().await;
    }
    sleep(MAX_STALL).await;
}
