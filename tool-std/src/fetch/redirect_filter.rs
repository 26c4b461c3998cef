//! The host program's say in where a redirect may lead.

use std::fmt;
use std::sync::Arc;

use tool_core::Context;
use url::Url;

/// Limits the hosts to which `fetch_url` follows a redirect. Attach it to the [`Context`] of calls.
///
/// An approval hook sees only the URL of a call, and a server can pass that on to any other. A
/// redirect that this filter refuses ends the call with the code `redirected` and the new URL. The
/// model can then fetch that in a call of its own, which the hook sees.
///
/// ```
/// let filter = tool_std::RedirectFilter::new(|host| host == "docs.rs");
/// let cx = tool_core::Context::new().with_value(filter);
/// ```
#[derive(Clone)]
pub struct RedirectFilter(Arc<dyn Fn(&str) -> bool + Send + Sync>);

impl RedirectFilter {
    /// `allows` gets the new host, in lower case and without a port. It is not asked about a
    /// redirect within one host.
    pub fn new(allows: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(allows))
    }

    pub(super) fn of(cx: &Context) -> Self {
        cx.value().cloned().unwrap_or_else(|| Self::new(|_| true))
    }

    pub(super) fn allows(&self, from: &Url, to: &Url) -> bool {
        from.host() == to.host() || to.host_str().is_some_and(&*self.0)
    }
}

impl fmt::Debug for RedirectFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedirectFilter").finish_non_exhaustive()
    }
}
