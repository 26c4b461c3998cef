//! Follows redirects with the same request. reqwest would turn a POST into a GET at 301 and 302.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use rmcp::transport::streamable_http_client::StreamableHttpError;

type HttpError = StreamableHttpError<reqwest::Error>;

const MAX_REDIRECTS: usize = 5;

/// The answer that a request belongs elsewhere.
#[derive(Debug)]
pub(super) struct Redirect {
    status: StatusCode,
    target: Url,
    stays_in_origin: bool,
}

impl Redirect {
    pub fn of(error: &HttpError) -> Option<&Self> {
        let HttpError::Client(error) = error else { return None };
        error.source()?.downcast_ref()
    }
}

/// Names only the origin, since a path or a query may hold a secret.
impl fmt::Display for Redirect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.stays_in_origin {
            return f.write_str("it redirects in a loop; check its URL");
        }
        let (status, origin) = (self.status.as_u16(), self.target.origin().ascii_serialization());
        write!(f, "it redirects with {status} to {origin}; if you trust that, put it in its URL")
    }
}

impl Error for Redirect {}

/// Makes each redirect an error for [`following`]. 303 is none, since it says that the request ran.
pub(super) fn policy() -> Policy {
    Policy::custom(|attempt| {
        let (status, target) = (attempt.status(), attempt.url().clone());
        let stays_in_origin = attempt.previous().iter().all(|url| url.origin() == target.origin());
        match status {
            StatusCode::SEE_OTHER => attempt.stop(),
            _ => attempt.error(Redirect { status, target, stays_in_origin }),
        }
    })
}

/// Many servers redirect `/mcp` to `/mcp/`. To another origin, the headers would go along.
pub(super) async fn following<T, F: Future<Output = Result<T, HttpError>>>(
    mut url: Arc<str>,
    send: impl Fn(Arc<str>) -> F,
) -> Result<T, HttpError> {
    for _ in 0..MAX_REDIRECTS {
        let outcome = send(url).await;
        match outcome.as_ref().err().and_then(Redirect::of) {
            Some(redirect) if redirect.stays_in_origin => url = redirect.target.as_str().into(),
            _ => return outcome,
        }
    }
    send(url).await
}
