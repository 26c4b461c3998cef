//! The settings of `fetch_url`.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) allowed_hosts: Vec<String>,
    pub(crate) respect_robots: bool,
    pub(crate) proxy: Option<ProxyUrl>,
    pub(crate) timeout: Duration,
    pub(crate) max_bytes: usize,
}

/// It may hold a password, so it does not show in debug output.
#[derive(Clone)]
pub(crate) struct ProxyUrl(pub(crate) String);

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
        }
    }
}
