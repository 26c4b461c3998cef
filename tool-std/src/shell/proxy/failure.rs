//! How the proxy refuses a request.

use std::time::Duration;

/// The time for a client to send its request, and again for a server to accept.
pub(super) const TIMEOUT: Duration = Duration::from_secs(30);

/// Why a request was refused, as an HTTP status and a message.
pub(super) struct Failure(pub(super) &'static str, pub(super) String);

pub(super) const BAD_REQUEST: &str = "400 Bad Request";
pub(super) const FORBIDDEN: &str = "403 Forbidden";
pub(super) const BAD_GATEWAY: &str = "502 Bad Gateway";
