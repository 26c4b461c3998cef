//! Accepts HTTP connections, up to a cap and with timeouts.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio_io_timeout::TimeoutWriter;

use super::endpoint::{Endpoint, max_connections};

/// What one connection may buffer, which bounds its headers too.
const BUFFER_BYTES: usize = 64 << 10;

/// At the cap, the oldest connection that has yet to send a request gives way to a new one. A request
/// without the token ends its connection, so strangers cannot keep clients out.
pub(super) async fn serve(
    listener: TcpListener,
    endpoint: Arc<Endpoint>,
    timeout: Duration,
) -> Infallible {
    let mut open = JoinSet::new();
    let mut silent = VecDeque::<(AbortHandle, Arc<AtomicBool>)>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The cause, such as a lack of descriptors, is likely to pass.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        // Lets the newest connections read what they have sent.
        tokio::task::yield_now().await;
        while open.try_join_next().is_some() {}
        silent.retain(|(task, has_spoken)| !task.is_finished() && !has_spoken.load(Relaxed));
        if open.len() >= max_connections() {
            silent.pop_front().inspect(|(oldest, _)| oldest.abort());
            open.join_next().await;
        }
        let has_spoken = Arc::new(AtomicBool::new(false));
        let task =
            open.spawn(converse(stream, Arc::clone(&endpoint), timeout, Arc::clone(&has_spoken)));
        silent.push_back((task, has_spoken));
    }
}

async fn converse(
    stream: TcpStream,
    endpoint: Arc<Endpoint>,
    timeout: Duration,
    has_spoken: Arc<AtomicBool>,
) {
    // Each event of a stream is a small write, which Nagle's algorithm would hold back.
    let _merely_slower = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeout));
    let service = service_fn(move |request| {
        has_spoken.store(true, Relaxed);
        let endpoint = Arc::clone(&endpoint);
        async move { Ok::<_, Infallible>(endpoint.answer(request).await) }
    });
    // The timeout for headers also runs between requests, so it closes an idle connection.
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), service);
    let _client_is_gone = connection.await;
}
