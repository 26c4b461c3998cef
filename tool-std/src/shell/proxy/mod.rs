//! The HTTP proxy through which commands reach the allowed domains.
//!
//! It listens on the sandbox's loopback, and connects from the host's network.

mod failure;
mod guard;
mod request;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::io::{AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use self::failure::{BAD_REQUEST, Failure, TIMEOUT};
pub(super) use self::guard::Guard;
use self::request::Request;
use crate::lock::lock;

/// Each takes two of the host's descriptors. Further connections wait.
const MAX_CONNECTIONS: usize = 128;
const REMEMBERED_REFUSALS: usize = 5;

pub(super) struct Proxy {
    listener: std::net::TcpListener,
    state: Arc<State>,
    task: Mutex<Weak<AbortOnDropHandle<()>>>,
}

/// Held by each running command. The proxy and its connections end with the last one.
pub(super) type Serving = Arc<AbortOnDropHandle<()>>;

struct State {
    guard: Guard,
    /// The latest refusals, each with its serial number. Clients rarely print a proxy's error
    /// message.
    refusals: Mutex<VecDeque<(u64, String)>>,
}

impl Proxy {
    pub(super) fn new(listener: std::net::TcpListener, guard: Guard) -> Self {
        let state = Arc::new(State { guard, refusals: Mutex::default() });
        Self { listener, state, task: Mutex::default() }
    }

    /// The environment variables that point programs at this proxy.
    pub(super) fn variables(&self) -> Vec<(OsString, OsString)> {
        let Ok(address) = self.listener.local_addr() else { return Vec::new() };
        let url = format!("http://{address}");
        // These mean the sandbox's own loopback, unless the host has allowed its own by that name.
        let mut direct = vec!["localhost", "127.0.0.1", "::1"];
        direct.retain(|name| !self.state.guard.lists_exactly(name));
        let direct = direct.join(",");
        let variables = [("HTTP_PROXY", &url), ("HTTPS_PROXY", &url), ("NO_PROXY", &direct)];
        let both_cases = variables.into_iter().flat_map(|(name, value)| {
            [name.to_owned(), name.to_lowercase()].map(|name| (name.into(), value.into()))
        });
        both_cases.chain([("NODE_USE_ENV_PROXY".into(), "1".into())]).collect()
    }

    /// Starts to serve on the current runtime, unless a running command has done so.
    pub(super) fn serve(&self) -> io::Result<Serving> {
        let mut task = lock(&self.task);
        if let Some(serving) = task.upgrade().filter(|task| !task.is_finished()) {
            return Ok(serving);
        }
        self.listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(self.listener.try_clone()?)?;
        let serving =
            AbortOnDropHandle::new(tokio::spawn(accept(listener, Arc::clone(&self.state))));
        let serving = Arc::new(serving);
        *task = Arc::downgrade(&serving);
        Ok(serving)
    }

    pub(super) fn refusal_count(&self) -> u64 {
        lock(&self.state.refusals).back().map_or(0, |(number, _)| *number)
    }

    pub(super) fn refusals_since(&self, count: u64) -> Vec<String> {
        let refusals = lock(&self.state.refusals);
        refusals.iter().filter(|(number, _)| *number > count).map(|(_, why)| why.clone()).collect()
    }
}

async fn accept(listener: TcpListener, state: Arc<State>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((client, _)) => drop(connections.spawn(Arc::clone(&state).relay(client))),
                // The host is out of descriptors, for now.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl State {
    async fn relay(self: Arc<Self>, mut client: TcpStream) -> io::Result<()> {
        // A client may connect early and never use the connection. That does not count as a
        // refusal.
        if timeout(TIMEOUT, client.peek(&mut [0])).await?? == 0 {
            return Ok(());
        }
        let (request, mut server) = match self.open(&mut client).await {
            Ok(opened) => opened,
            Err(Failure(status, message)) => {
                let length = message.len() + 1;
                let response = format!(
                    "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\n\
                     Connection: close\r\n\r\n{message}\n"
                );
                self.remember(message);
                return client.write_all(response.as_bytes()).await;
            }
        };
        if request.is_tunnel {
            client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
        }
        server.write_all(&request.first_bytes).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut server).await.map(drop)
    }

    async fn open(&self, client: &mut TcpStream) -> Result<(Request, TcpStream), Failure> {
        let request =
            timeout(TIMEOUT, Request::read(client)).await.ok().flatten().ok_or_else(|| {
                let message =
                    "The sandbox's proxy takes only CONNECT and requests for an http:// URL.";
                Failure(BAD_REQUEST, message.to_owned())
            })?;
        let server = self.guard.connect(&request.host, request.port).await?;
        Ok((request, server))
    }

    fn remember(&self, message: String) {
        let mut refusals = lock(&self.refusals);
        let number = refusals.back().map_or(1, |(last, _)| last + 1);
        refusals.retain(|(_, earlier)| *earlier != message);
        if refusals.len() == REMEMBERED_REFUSALS {
            refusals.pop_front();
        }
        refusals.push_back((number, message));
    }
}
