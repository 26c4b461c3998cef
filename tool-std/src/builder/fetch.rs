//! The settings of `fetch_url`.

use std::time::Duration;

use super::ToolboxBuilder;
use crate::fetch::ProxyUrl;

impl ToolboxBuilder {
    /// Lets `fetch_url` reach `HOST[:PORT]` although its address is not public.
    ///
    /// The host is a name, an IPv4 address or an IPv6 address (in brackets before a port). Without
    /// a port, every port is allowed. Public addresses need no entry. Commands reach such a host
    /// only if `allow_domain` names it too.
    ///
    /// An allowed address is allowed under any name. Without an entry, the loopback, private,
    /// link-local, carrier-grade NAT, multicast, documentation and reserved blocks are refused, as
    /// is Azure's platform address, also in their mapped, NAT64 and 6to4 forms.
    #[must_use]
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.fetch.allowed_hosts.push(host.into());
        self
    }

    /// Sets whether `fetch_url` obeys each site's `robots.txt`, as it does by default.
    ///
    /// Up to 500 KiB of it are read by RFC 9309, for the agent `tool-std`. It is checked at every
    /// redirect, and cached for an hour for the last 8 sites. A 4xx status for it allows
    /// everything, and a 5xx status nothing.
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
}
