//! Which hosts the proxy connects to.

use std::io;
use std::net::SocketAddr;

use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use url::Host;

use super::failure::{BAD_GATEWAY, FORBIDDEN, Failure, TIMEOUT};
use crate::address::{AllowedHost, is_public, parse_host_and_port};
use crate::shell::settings::Settings;
use crate::{BuildError, BuildErrorKind};

pub(crate) struct Guard {
    domains: Vec<Domain>,
    /// The hosts that may have an address that is not public.
    private_hosts: Vec<AllowedHost>,
}

/// One `NAME` or `*.NAME`, either with an optional `:PORT`.
struct Domain {
    /// In lower case and ASCII, without a final dot.
    name: String,
    is_wildcard: bool,
    port: Option<u16>,
}

impl Guard {
    /// `None` where no domain is allowed.
    pub(crate) fn new(settings: &Settings) -> Result<Option<Self>, BuildError> {
        let Settings { domains, private_hosts, .. } = settings;
        if domains.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            domains: domains.iter().map(|text| Domain::parse(text)).collect::<Result<_, _>>()?,
            private_hosts: private_hosts
                .iter()
                .map(|text| text.parse())
                .collect::<Result<_, _>>()?,
        }))
    }

    pub(super) fn lists_exactly(&self, name: &str) -> bool {
        let exact = self.domains.iter().filter(|domain| !domain.is_wildcard);
        exact.map(|domain| domain.name.trim_matches(['[', ']'])).any(|allowed| allowed == name)
    }

    pub(super) async fn connect(&self, host: &Host, port: u16) -> Result<TcpStream, Failure> {
        let name = format!("{:.255}", host.to_string());
        // This is checked before the DNS look-up, which could itself leak data.
        if !self.domains.iter().any(|domain| domain.covers(host, port)) {
            let message = format!(
                "The sandbox refused {name}:{port}. The host can allow it with `--allow-domain \
                 {name}` (`allow_domain`)."
            );
            return Err(Failure(FORBIDDEN, message));
        }
        let unreachable = |error: io::Error| {
            Failure(
                BAD_GATEWAY,
                format!("{name}:{port} is allowed, but cannot be reached: {error}."),
            )
        };
        let (domain, mut addresses): (_, Vec<SocketAddr>) = match host {
            Host::Domain(domain) => {
                let found = lookup_host((domain.as_str(), port)).await.map_err(unreachable)?;
                (Some(domain.as_str()), found.collect())
            }
            Host::Ipv4(address) => (None, vec![(*address, port).into()]),
            Host::Ipv6(address) => (None, vec![(*address, port).into()]),
        };
        addresses.retain(|&address| {
            is_public(address.ip())
                || self.private_hosts.iter().any(|allowed| allowed.covers(domain, address))
        });
        if addresses.is_empty() {
            let advice = if cfg!(feature = "fetch") {
                format!("The host can allow that with `--allow-host {name}:{port}` (`allow_host`).")
            } else {
                "The host can open the whole network with `allow_network`.".to_owned()
            };
            let message = format!(
                "The sandbox refused {name}:{port}, since its address is not public. {advice}"
            );
            return Err(Failure(FORBIDDEN, message));
        }
        let connected = timeout(TIMEOUT, TcpStream::connect(&*addresses)).await;
        connected.map_err(io::Error::from).flatten().map_err(unreachable)
    }
}

impl Domain {
    fn parse(text: &str) -> Result<Self, BuildError> {
        let (is_wildcard, rest) =
            text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
        match parse_host_and_port(rest) {
            Some((host, port))
                if !rest.starts_with('.') && (!is_wildcard || matches!(host, Host::Domain(_))) =>
            {
                Ok(Self { name: plain_name(&host), is_wildcard, port })
            }
            _ => Err(BuildError::new(
                BuildErrorKind::InvalidSetting,
                format!(
                    "cannot allow the domain `{text}`. Write one name, such as `example.com`, \
                     `*.example.com` or `example.com:443`, with no scheme or path."
                ),
            )),
        }
    }

    fn covers(&self, host: &Host, port: u16) -> bool {
        let name = plain_name(host);
        let is_named = match name.strip_suffix(&self.name) {
            Some(labels) if self.is_wildcard => labels.len() > 1 && labels.ends_with('.'),
            Some(labels) => labels.is_empty(),
            None => false,
        };
        is_named && self.port.is_none_or(|allowed| allowed == port)
    }
}

fn plain_name(host: &Host) -> String {
    host.to_string().trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_covers_its_own_name_or_with_a_wildcard_those_below_it() {
        for (entry, host, port, covered) in [
            ("Example.test", "EXAMPLE.test.", 443, true),
            ("example.test", "a.example.test", 443, false),
            ("example.test", "badexample.test", 443, false),
            ("example.test", "example.test.evil.test", 443, false),
            ("example.test:443", "example.test", 22, false),
            ("*.example.test", "a.b.example.test", 80, true),
            ("*.example.test", "example.test", 80, false),
            ("*.example.test", "badexample.test", 80, false),
            ("bücher.test", "xn--bcher-kva.test", 80, true),
            ("[::1]", "[0::1]", 80, true),
            ("10.0.0.1", "110.0.0.1", 80, false),
        ] {
            let covers = Domain::parse(entry).unwrap().covers(&Host::parse(host).unwrap(), port);
            assert_eq!(covers, covered, "{entry} {host}:{port}");
        }
    }
}
