//! The transport over standard input and output.
//!
//! Each stream has a thread of its own. A read of tokio's `stdin` cannot be interrupted, and would
//! keep the host's runtime from shutting down.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;
use std::{future, thread};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use rmcp::transport::Transport;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::handler::Handler;
use super::lines::{self, Line};

/// Lets a script pipe in quick calls and read the answers.
const LINGER: Duration = Duration::from_secs(1);
/// A client that no longer reads must not keep the server from ending.
const LAST_WRITES: Duration = Duration::from_secs(5);
/// Past this many, input is left unread, so that a fast writer cannot fill the memory.
const MAX_UNANSWERED: usize = 1024;
const QUEUE: usize = 16;

pub(super) async fn serve(server: &Server) -> io::Result<()> {
    let client_left = CancellationToken::new();
    let (to_server, incoming) = mpsc::channel(QUEUE);
    let (outgoing, to_client) = mpsc::channel(QUEUE);
    // Carries the threads' failures, and closes when the last write is done.
    let (failure, mut failures) = mpsc::unbounded_channel();

    let (limit, refusals) = (server.max_message_bytes(), outgoing.downgrade());
    let read_failure = failure.downgrade();
    thread::Builder::new().name("mcp-stdin".into()).spawn(move || {
        if let Err(error) = read_messages(limit, &to_server, &refusals) {
            let _nobody_waits = read_failure.upgrade().map(|failure| failure.send(error));
        }
    })?;
    let when_unwritable = client_left.clone().drop_guard();
    thread::Builder::new().name("mcp-stdout".into()).spawn(move || {
        let _client_left = when_unwritable;
        let _nobody_waits = write_messages(to_client).map_err(|error| failure.send(error));
    })?;

    let transport = Channels {
        incoming,
        outgoing,
        client_left: client_left.clone(),
        room: Arc::new(Semaphore::new(MAX_UNANSWERED)),
        unanswered: HashMap::new(),
        next: None,
        has_asked: false,
    };
    let outcome = tokio::select! {
        outcome = run(server, transport) => outcome,
        never = async {
            client_left.cancelled().await;
            sleep(LINGER).await;
            server.shutdown().await;
            future::pending().await
        } => never,
    };
    server.shutdown().await;
    match timeout(LAST_WRITES, failures.recv()).await {
        Ok(Some(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => outcome,
    }
}

async fn run(server: &Server, transport: Channels) -> io::Result<()> {
    use ServerInitializeError::{Cancelled, ConnectionClosed, TransportError};

    let closed = server.close_connections.child_token();
    match serve_server_with_ct(Handler::new(server), transport, closed).await {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        Err(Cancelled | ConnectionClosed(_) | TransportError { .. }) => Ok(()),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

fn read_messages(
    limit: usize,
    to_server: &mpsc::Sender<ClientJsonRpcMessage>,
    to_client: &mpsc::WeakSender<ServerJsonRpcMessage>,
) -> io::Result<()> {
    let mut input = io::stdin().lock();
    while !to_server.is_closed() {
        match lines::read(&mut input, limit)? {
            Line::Blank => {}
            Line::Message(message) => drop(to_server.blocking_send(message)),
            Line::Refused(error) => {
                let Some(to_client) = to_client.upgrade() else { break };
                drop(to_client.blocking_send(error));
            }
            Line::End => break,
        }
    }
    Ok(())
}

fn write_messages(mut messages: mpsc::Receiver<ServerJsonRpcMessage>) -> io::Result<()> {
    let (mut output, mut waiting) = (io::stdout(), Vec::new());
    while messages.blocking_recv_many(&mut waiting, QUEUE) > 0 {
        let mut lines = Vec::with_capacity(8 << 10);
        for message in waiting.drain(..) {
            serde_json::to_writer(&mut lines, &message)?;
            lines.push(b'\n');
        }
        output.write_all(&lines)?;
        output.flush()?;
    }
    Ok(())
}

struct Channels {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::Sender<ServerJsonRpcMessage>,
    client_left: CancellationToken,
    room: Arc<Semaphore>,
    unanswered: HashMap<RequestId, OwnedSemaphorePermit>,
    /// Kept here while it waits for a place, since rmcp may drop `receive` at any time.
    next: Option<ClientJsonRpcMessage>,
    has_asked: bool,
}

impl Transport<RoleServer> for Channels {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let place = answered.and_then(|id| self.unanswered.remove(id));
        let outgoing = self.outgoing.clone();
        async move {
            let _until_queued = place;
            outgoing.send(message).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.next.is_none() {
                self.next = self.incoming.recv().await;
            }
            match &self.next {
                Some(JsonRpcMessage::Request(request)) => {
                    let place = Arc::clone(&self.room).acquire_owned().await.ok()?;
                    self.unanswered.insert(request.id.clone(), place);
                }
                // A cancelled request is never answered.
                Some(JsonRpcMessage::Notification(notice)) => {
                    if let ClientNotification::CancelledNotification(cancelled) =
                        &notice.notification
                        && let Some(id) = &cancelled.params.request_id
                    {
                        self.unanswered.remove(id);
                    }
                }
                // Before the handshake, rmcp would end on a stray answer.
                Some(_) if !self.has_asked => {
                    self.next = None;
                    continue;
                }
                Some(_) => {}
                None => self.client_left.cancel(),
            }
            return self.next.take();
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
