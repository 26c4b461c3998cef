//! Accepts HTTP connections, up to a cap and with timeouts. `axum::serve` has neither.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio_io_timeout::TimeoutWriter;

const MAX_CONNECTIONS: usize = 4096;
/// What one connection may buffer, which bounds its headers too.
const BUFFER_BYTES: usize = 64 << 10;

/// At the cap, the oldest connection that has yet to send a request gives way to a new one. A request
/// without the token ends its connection, so strangers cannot keep clients out.
pub async fn serve(mut listener: TcpListener, app: Router, timeout: Duration) -> Infallible {
    let mut open = JoinSet::new();
    let mut silent = VecDeque::<(AbortHandle, Arc<AtomicBool>)>::new();
    loop {
        // Axum's way to accept waits out errors, such as a lack of descriptors.
        let (stream, _) = Listener::accept(&mut listener).await;
        // Lets the newest connections read what they have sent.
        tokio::task::yield_now().await;
        while open.try_join_next().is_some() {}
        silent.retain(|(task, has_spoken)| !task.is_finished() && !has_spoken.load(Relaxed));
        if open.len() >= cap() {
            silent.pop_front().inspect(|(oldest, _)| oldest.abort());
            open.join_next().await;
        }
        let has_spoken = Arc::new(AtomicBool::new(false));
        let task = open.spawn(converse(stream, app.clone(), timeout, Arc::clone(&has_spoken)));
        silent.push_back((task, has_spoken));
    }
}

/// Half of the process's descriptors are left to the tools.
pub fn cap() -> usize {
    #[cfg(unix)]
    if let Some(descriptors) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current
    {
        return usize::try_from(descriptors / 2).unwrap_or(usize::MAX).clamp(1, MAX_CONNECTIONS);
    }
    MAX_CONNECTIONS
}

async fn converse(stream: TcpStream, app: Router, timeout: Duration, has_spoken: Arc<AtomicBool>) {
    // Each event of a stream is a small write, which Nagle's algorithm would hold back.
    let _merely_slower = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeout));
    let app = TowerToHyperService::new(app);
    let service = service_fn(move |request| {
        has_spoken.store(true, Relaxed);
        app.call(request)
    });
    // The timeout for headers also runs between requests, so it closes an idle connection.
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), service);
    let _client_is_gone = connection.await;
}
