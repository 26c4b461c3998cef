//! The body of a response.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

use super::sessions::SessionInUse;
use crate::adapters::mcp::reservation::Reservation;

/// The body of an [`HttpService`](super::HttpService)'s response: one message, or a stream of events.
pub struct HttpBody {
    frames: Pin<Box<dyn Body<Data = Bytes, Error = Infallible> + Send>>,
    reservation: Option<Arc<Reservation>>,
    _session: Option<SessionInUse>,
}

impl HttpBody {
    pub(super) fn new(
        frames: impl Body<Data = Bytes, Error = Infallible> + Send + 'static,
        reservation: Option<Arc<Reservation>>,
        session: Option<SessionInUse>,
    ) -> Self {
        Self { frames: Box::pin(frames), reservation, _session: session }
    }
}

/// hyper drops a body once it has the last frame, so the data itself holds the reservation until it is sent.
struct Unsent {
    data: Bytes,
    _reservation: Option<Arc<Reservation>>,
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
            frame.map_data(|data| {
                Bytes::from_owner(Unsent { data, _reservation: self.reservation.clone() })
            })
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
