//! The settings of `fetch_url`.

use std::fmt;
use std::time::Duration;

use super::page::PageSize;
use crate::ToolboxBuilder;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) allowed_hosts: Vec<String>,
    pub(super) respect_robots: bool,
    pub(super) proxy: Option<ProxyUrl>,
    pub(super) timeout: Duration,
    pub(super) max_bytes: usize,
    pub(super) page_size: PageSize,
}

/// It may hold a password, so it does not show in debug output.
#[derive(Clone)]
pub(super) struct ProxyUrl(pub(super) String);

impl fmt::Debug for ProxyUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ProxyUrl").finish_non_exhaustive()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allowed_hosts: Vec::new(),
            respect_robots: true,
            proxy: None,
            timeout: Duration::from_secs(30),
            max_bytes: 10 << 20,
            page_size: PageSize::default(),
        }
    }
}

impl ToolboxBuilder {
    /// Lets `fetch_url` reach `HOST[:PORT]` although its address is not public.
    ///
    /// The host is a name, an IPv4 address or an IPv6 address (in brackets before a port). Without
    /// a port, every port is allowed. Public addresses need no entry. Commands reach such a host
    /// only if `allow_domain` names it too.
    #[must_use]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.fetch.allowed_hosts.push(host.into());
        self
    }

    /// Sets whether `fetch_url` obeys each site's `robots.txt`, as it does by default.
    #[must_use]
    pub fn respect_robots_txt(mut self, respect: bool) -> Self {
        self.fetch.respect_robots = respect;
        self
    }

    /// Sends every fetch through the HTTP or HTTPS proxy at `url`. `HTTP_PROXY` and similar
    /// variables are never read.
    ///
    /// A proxy resolves names itself, so it decides which address a name reaches.
    #[must_use]
    pub fn fetch_proxy(mut self, url: impl Into<String>) -> Self {
        self.fetch.proxy = Some(ProxyUrl(url.into()));
        self
    }

    /// Sets the time limit for a whole fetch; 30 s by default. The registry's limit on a call still
    /// holds.
    #[must_use]
    pub fn fetch_timeout(mut self, limit: Duration) -> Self {
        self.fetch.timeout = limit;
        self
    }

    /// Sets the largest body to fetch, measured after decompression; 10 MiB by default.
    #[must_use]
    pub fn max_fetch_bytes(mut self, limit: usize) -> Self {
        self.fetch.max_bytes = limit;
        self
    }

    /// Sets the most bytes in a page of a document; 96 KiB by default. A page never has more than
    /// 30,000 characters, and a value below 1 KiB counts as 1 KiB.
    #[must_use]
    pub fn max_fetch_page_bytes(mut self, bytes: usize) -> Self {
        self.fetch.page_size.bytes = bytes.max(1024);
        self
    }
}
