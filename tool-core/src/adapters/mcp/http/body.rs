//! The body of a response.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

use super::sessions::Visit;
use crate::adapters::mcp::budget::Ticket;

/// The body of an [`HttpService`](super::HttpService)'s response: one message, or a stream of events.
pub struct HttpBody {
    frames: Pin<Box<dyn Body<Data = Bytes, Error = Infallible> + Send>>,
    ticket: Option<Arc<Ticket>>,
    _visit: Option<Visit>,
}

impl HttpBody {
    pub(super) fn new(
        frames: impl Body<Data = Bytes, Error = Infallible> + Send + 'static,
        ticket: Option<Arc<Ticket>>,
        visit: Option<Visit>,
    ) -> Self {
        Self { frames: Box::pin(frames), ticket, _visit: visit }
    }
}

/// hyper drops a body once it has the last frame, so the data itself holds the ticket until it is sent.
struct Unsent {
    data: Bytes,
    _ticket: Option<Arc<Ticket>>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

impl Body for HttpBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.frames.as_mut().poll_frame(task).map_ok(|frame| {
            frame.map_data(|data| Bytes::from_owner(Unsent { data, _ticket: self.ticket.clone() }))
        })
    }

    fn is_end_stream(&self) -> bool {
        self.frames.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.frames.size_hint()
    }
}

impl fmt::Debug for HttpBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpBody").finish_non_exhaustive()
    }
}
