//! A fetch that was meant for a shell job. Its server is in the sandbox's own network, which no
//! setting lets `fetch_url` reach.

use std::sync::Arc;

use tool_core::ToolError;
use url::{Host, Url};

use super::error::{BLOCKED_ADDRESS, HTTP_ERROR};

/// Says whether a command listens on a port of that network.
pub(super) type IsJobPort = Arc<dyn Fn(u16) -> bool + Send + Sync>;

/// Gives `error` the advice that works, if `url` names a job's port.
pub(super) fn explain(error: ToolError, url: &Url, is_job_port: &IsJobPort) -> ToolError {
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        _ => url.domain().and_then(|name| name.rsplit('.').next()) == Some("localhost"),
    };
    let Some(port) = url.port_or_known_default().filter(|&port| is_local && is_job_port(port))
    else {
        return error;
    };
    let advice = format!(
        "A job listens on port {port} in the sandbox's own network, which fetch_url cannot reach. \
         Request the URL from run_shell_command, for example with curl."
    );
    match error.code() {
        BLOCKED_ADDRESS => ToolError::new(BLOCKED_ADDRESS, advice),
        HTTP_ERROR => ToolError::new(HTTP_ERROR, format!("{}\n{advice}", error.message())),
        _ => error,
    }
}
