//! Keeps a client waiting for a slow call. rmcp sends a client without a session nothing, not even
//! headers, until the call's first message.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Response};
use http_body::{Body, Frame};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use tokio::time::{Interval, MissedTickBehavior, interval, timeout};

use crate::adapters::mcp::progress::HEARTBEAT;

type Frames = UnsyncBoxBody<Bytes, Infallible>;

const EVENT_STREAM: HeaderValue = HeaderValue::from_static("text/event-stream");

/// The response if it comes soon. Otherwise a stream of events, which has comments until it comes.
pub(super) async fn until(
    response: impl Future<Output = Response<Frames>> + Send + 'static,
) -> Response<Frames> {
    let mut response = Box::pin(response);
    if let Ok(response) = timeout(HEARTBEAT, &mut response).await {
        return response;
    }
    let mut beats = interval(HEARTBEAT);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let events = Box::pin(async { as_events(response.await).await });
    let mut stream = Response::new(Stream::Waiting(events, beats).boxed_unsync());
    let no_cache = HeaderValue::from_static("no-cache");
    stream.headers_mut().extend([(CONTENT_TYPE, EVENT_STREAM), (CACHE_CONTROL, no_cache)]);
    stream
}

async fn as_events(response: Response<Frames>) -> Frames {
    if response.headers().get(CONTENT_TYPE) == Some(&EVENT_STREAM) {
        return response.into_body();
    }
    let Ok(json) = response.into_body().collect().await;
    Full::from([b"data: ", &*json.to_bytes(), b"\n\n"].concat()).boxed_unsync()
}

enum Stream {
    Waiting(Pin<Box<dyn Future<Output = Frames> + Send>>, Interval),
    Answered(Frames),
}

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match &mut *self {
            Self::Answered(events) => Pin::new(events).poll_frame(task),
            Self::Waiting(events, beats) => {
                if let Poll::Ready(events) = events.as_mut().poll(task) {
                    *self = Self::Answered(events);
                    return self.poll_frame(task);
                }
                ready!(beats.poll_tick(task));
                Poll::Ready(Some(Ok(Frame::data(":\n\n".into()))))
            }
        }
    }
}
