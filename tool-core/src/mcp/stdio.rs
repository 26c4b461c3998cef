//! The transport over standard input and output.
//!
//! Each stream has a thread of its own. A read of tokio's `stdin` cannot be interrupted, and would
//! keep the host's runtime from shutting down.

use std::io::{self, Write};
use std::time::Duration;
use std::{future, thread};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use rmcp::transport::Transport;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::handler::Handler;
use super::lines::{self, Line};

/// Lets a script pipe in quick calls and read the answers. The same goes for the last writes.
const LINGER: Duration = Duration::from_secs(1);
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

    let transport = Channels { incoming, outgoing, client_left: client_left.clone() };
    let served = tokio::select! {
        served = run(server, transport) => served,
        never = async {
            client_left.cancelled().await;
            sleep(LINGER).await;
            server.shutdown().await;
            future::pending().await
        } => never,
    };
    server.shutdown().await;
    match timeout(LINGER, failures.recv()).await {
        Ok(Some(error)) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => served,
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
            // This server asks nothing, and before the handshake rmcp would end on a stray answer.
            Line::Message(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) | Line::Blank => {
            }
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
    let mut output = io::stdout();
    while let Some(message) = messages.blocking_recv() {
        let mut line = serde_json::to_vec(&message)?;
        line.push(b'\n');
        output.write_all(&line)?;
        output.flush()?;
    }
    Ok(())
}

struct Channels {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::Sender<ServerJsonRpcMessage>,
    client_left: CancellationToken,
}

impl Transport<RoleServer> for Channels {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        async move { outgoing.send(message).await.map_err(|_| io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.incoming.recv().await;
        if message.is_none() {
            self.client_left.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
