//! What a transport attached to a request. With `mcp-stdio` alone, none comes over HTTP.

use rmcp::RoleServer;
use rmcp::service::RequestContext;

#[cfg(any(feature = "mcp", feature = "rmcp-3"))]
pub(super) const SESSION_HEADER: &str = "mcp-session-id";

/// A value that the transport or an HTTP layer attached.
pub(super) fn extension<T: Send + Sync + 'static>(
    request: &RequestContext<RoleServer>,
) -> Option<&T> {
    let value = request.extensions.get();
    #[cfg(any(feature = "mcp", feature = "rmcp-3"))]
    let value = value.or_else(|| http_head(request)?.extensions.get());
    value
}

/// Whether the request came over HTTP and belongs to no session.
#[cfg(any(feature = "mcp", feature = "rmcp-3"))]
pub(super) fn lacks_session(request: &RequestContext<RoleServer>) -> bool {
    http_head(request).is_some_and(|head| {
        super::translate::is_modern(request) || !head.headers.contains_key(SESSION_HEADER)
    })
}

#[cfg(not(any(feature = "mcp", feature = "rmcp-3")))]
pub(super) fn lacks_session(_: &RequestContext<RoleServer>) -> bool {
    false
}

/// The request's `Authorization` header.
#[cfg(any(feature = "mcp", feature = "rmcp-3"))]
pub(super) fn authorization(request: &RequestContext<RoleServer>) -> Option<&[u8]> {
    Some(http_head(request)?.headers.get(http::header::AUTHORIZATION)?.as_bytes())
}

#[cfg(not(any(feature = "mcp", feature = "rmcp-3")))]
pub(super) fn authorization(_: &RequestContext<RoleServer>) -> Option<&[u8]> {
    None
}

#[cfg(any(feature = "mcp", feature = "rmcp-3"))]
fn http_head(request: &RequestContext<RoleServer>) -> Option<&http::request::Parts> {
    request.extensions.get()
}
