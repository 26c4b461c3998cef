//! The transport over standard input and output.
//!
//! Each stream has a thread of its own. A read of tokio's `stdin` cannot be interrupted, and would
//! keep the host's runtime from shutting down. Making an inherited stream non-blocking would affect
//! every process that shares it, and the sockets that Node passes cannot be opened anew.

use std::collections::HashMap;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{future, thread};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use rmcp::transport::Transport;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::budget::BudgetInUse;
use super::caller::Caller;
use super::handler::Handler;
use super::lines::{self, Line};
use super::reservation::Reservation;
use super::server::Server;

/// Lets a script pipe in quick calls and read the answers.
const LINGER: Duration = Duration::from_secs(1);
/// A client that no longer reads must not keep the server from ending.
const LAST_WRITES: Duration = Duration::from_secs(5);
/// How long input that has been read waits for room in the budget. Its requests are then refused,
/// since cancellations and the end of the input are stuck behind them.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// How often it looks for room. The thread cannot rely on the runtime's timer, which may be gone.
const RETRY: Duration = Duration::from_millis(2);
/// What a pipe holds.
const BUFFER_BYTES: usize = 64 << 10;
const QUEUE: usize = 16;

/// A message, with the reservation of the request that it is or that it answers.
type WithReservation<M> = (M, Option<Arc<Reservation>>);

impl Server {
    /// Serves one client on standard input and output, so tools must print to standard error.
    ///
    /// When the input closes, calls get a second to finish. Then the server shuts down, and this
    /// returns. A malformed or oversized message is answered with an error, and serving goes on.
    pub async fn serve_stdio(&self) -> io::Result<()> {
        serve(self).await
    }
}

/// Boxed, so that rmcp's loop is compiled here once, and not in each rebuild of the user's crate.
fn serve(server: &Server) -> Pin<Box<dyn Future<Output = io::Result<()>> + Send + '_>> {
    Box::pin(serve_until_closed(server))
}

async fn serve_until_closed(server: &Server) -> io::Result<()> {
    let client_left = CancellationToken::new();
    let (to_server, incoming) = mpsc::channel(QUEUE);
    let (outgoing, to_client) = mpsc::channel(QUEUE);
    // Carries the threads' failures, and closes when the last write is done.
    let (failure, mut failures) = mpsc::unbounded_channel();

    let (limit, refusals) = (server.max_message_bytes(), outgoing.downgrade());
    let (budget, read_failure) = (Arc::clone(&server.budget), failure.downgrade());
    thread::Builder::new().name("mcp-stdin".into()).spawn(move || {
        if let Err(error) = read_messages(limit, &budget, &to_server, &refusals) {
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
        unanswered: HashMap::new(),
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
    match serve_server_with_ct(Handler::new(Arc::new(server.clone()), None), transport, closed)
        .await
    {
        Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
        Err(Cancelled | ConnectionClosed(_) | TransportError { .. }) => Ok(()),
        Err(error) => Err(io::Error::other(error.to_string())),
    }
}

fn read_messages(
    limit: usize,
    budget: &Arc<BudgetInUse>,
    to_server: &mpsc::Sender<WithReservation<ClientJsonRpcMessage>>,
    to_client: &mpsc::WeakSender<WithReservation<ServerJsonRpcMessage>>,
) -> io::Result<()> {
    let input = Input { stdin: io::stdin().lock(), last_read: Instant::now() };
    let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
    while !to_server.is_closed() {
        let admitted = match lines::read(&mut input, limit)? {
            Line::Blank => continue,
            Line::End => break,
            Line::Refused(error) => Err(error),
            Line::Message(JsonRpcMessage::Request(request), bytes) => {
                match admit(budget, bytes, input.get_ref().last_read + MAX_WAIT) {
                    Some(reservation) => Ok((JsonRpcMessage::Request(request), Some(reservation))),
                    // A client would take a failed ping for a dead server.
                    None if matches!(request.request, ClientRequest::PingRequest(_)) => {
                        Err(JsonRpcMessage::response(ServerResult::empty(()), request.id))
                    }
                    None => Err(JsonRpcMessage::error(budget.busy(), Some(request.id))),
                }
            }
            Line::Message(other, _) => Ok((other, None)),
        };
        match admitted {
            Ok(message) => drop(to_server.blocking_send(message)),
            Err(answer) => {
                let Some(to_client) = to_client.upgrade() else { break };
                drop(to_client.blocking_send((answer, None)));
            }
        }
    }
    Ok(())
}

fn admit(budget: &Arc<BudgetInUse>, bytes: usize, deadline: Instant) -> Option<Arc<Reservation>> {
    loop {
        match budget.try_reserve(Caller::default(), bytes) {
            Some(charge) => return Some(Reservation::new(budget, charge, Duration::ZERO)),
            None if Instant::now() >= deadline => return None,
            None => thread::sleep(RETRY),
        }
    }
}

/// Notes when input last came, so that all the requests of one read share a deadline.
struct Input {
    stdin: io::StdinLock<'static>,
    last_read: Instant,
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.stdin.read(into).inspect(|_| self.last_read = Instant::now())
    }
}

fn write_messages(
    mut messages: mpsc::Receiver<WithReservation<ServerJsonRpcMessage>>,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
    while let Some((message, _until_written)) = messages.blocking_recv() {
        serde_json::to_writer(&mut output, &message)?;
        output.write_all(b"\n")?;
        if messages.is_empty() {
            output.flush()?;
        }
    }
    output.flush()
}

struct Channels {
    incoming: mpsc::Receiver<WithReservation<ClientJsonRpcMessage>>,
    outgoing: mpsc::Sender<WithReservation<ServerJsonRpcMessage>>,
    client_left: CancellationToken,
    unanswered: HashMap<RequestId, Arc<Reservation>>,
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
        let reservation = answered.and_then(|id| self.unanswered.remove(id));
        let outgoing = self.outgoing.clone();
        async move {
            outgoing
                .send((message, reservation))
                .await
                .map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some((mut message, reservation)) = self.incoming.recv().await {
            match (&message, reservation) {
                (JsonRpcMessage::Request(request), Some(reservation)) => {
                    self.unanswered.insert(request.id.clone(), Arc::clone(&reservation));
                    message.insert_extension(reservation);
                }
                // A cancelled request is never answered.
                (JsonRpcMessage::Notification(notice), _) => {
                    if let ClientNotification::CancelledNotification(cancelled) =
                        &notice.notification
                        && let Some(id) = &cancelled.params.request_id
                    {
                        self.unanswered.remove(id);
                    }
                }
                // Before the handshake, rmcp would end on a stray answer.
                _ if !self.has_asked => continue,
                _ => {}
            }
            return Some(message);
        }
        self.client_left.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
