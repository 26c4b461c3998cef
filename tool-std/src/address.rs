//! Which addresses may be connected to. Nothing here does I/O.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use url::Host;

use crate::{BuildError, BuildErrorKind};

/// The blocks that are not part of the public internet, as first address and prefix length.
const SPECIAL_V4: &[(Ipv4Addr, u32)] = &[
    (Ipv4Addr::UNSPECIFIED, 8),            // this network
    (Ipv4Addr::new(10, 0, 0, 0), 8),       // private
    (Ipv4Addr::new(100, 64, 0, 0), 10),    // carrier-grade NAT
    (Ipv4Addr::new(127, 0, 0, 0), 8),      // loopback
    (Ipv4Addr::new(168, 63, 129, 16), 32), // Azure's platform services
    (Ipv4Addr::new(169, 254, 0, 0), 16),   // link-local
    (Ipv4Addr::new(172, 16, 0, 0), 12),    // private
    (Ipv4Addr::new(192, 0, 0, 0), 24),     // protocol assignments
    (Ipv4Addr::new(192, 0, 2, 0), 24),     // documentation
    (Ipv4Addr::new(192, 88, 99, 0), 24),   // 6to4 relays
    (Ipv4Addr::new(192, 168, 0, 0), 16),   // private
    (Ipv4Addr::new(198, 18, 0, 0), 15),    // benchmarking
    (Ipv4Addr::new(198, 51, 100, 0), 24),  // documentation
    (Ipv4Addr::new(203, 0, 113, 0), 24),   // documentation
    (Ipv4Addr::new(224, 0, 0, 0), 3),      // multicast, reserved and broadcast
];

pub(crate) fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|(first, prefix)| {
            (address.to_bits() ^ first.to_bits()).leading_zeros() >= *prefix
        }),
        IpAddr::V6(address) => match address.segments() {
            // The mapped, NAT64 and 6to4 forms lead to the IPv4 address inside them.
            [0, 0, 0, 0, 0, 0xffff, high, low]
            | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
            | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            // Protocol assignments (Teredo among them) and documentation.
            [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// One `HOST[:PORT]` that the host allows.
#[derive(Debug)]
pub(crate) struct AllowedHost {
    host: Host,
    port: Option<u16>,
}

impl AllowedHost {
    /// Whether this covers a connection to `address`, which the URL calls `name`.
    pub(crate) fn covers(&self, name: Option<&str>, address: SocketAddr) -> bool {
        let same_host = match &self.host {
            Host::Domain(allowed) => {
                name.is_some_and(|name| name.trim_end_matches('.') == allowed.trim_end_matches('.'))
            }
            Host::Ipv4(allowed) => address.ip().to_canonical() == *allowed,
            Host::Ipv6(allowed) => address.ip().to_canonical() == allowed.to_canonical(),
        };
        same_host && self.port.is_none_or(|port| port == address.port())
    }
}

impl FromStr for AllowedHost {
    type Err = BuildError;

    fn from_str(text: &str) -> Result<Self, BuildError> {
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self { host: Host::Ipv6(address), port: None });
        }
        match parse_host_and_port(text) {
            Some((host, port)) => Ok(Self { host, port }),
            None => Err(BuildError::new(
                BuildErrorKind::InvalidSetting,
                format!(
                    "cannot allow the host `{text}`. Write one HOST or HOST:PORT, such as \
                 `localhost:3000` or `[::1]:3000`, with no scheme, path or wildcard."
                ),
            )),
        }
    }
}

/// Parses one `HOST[:PORT]`, without wildcards.
pub(crate) fn parse_host_and_port(text: &str) -> Option<(Host, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (text, None),
    };
    Host::parse(host).ok().filter(|_| !text.contains(['*', ','])).map(|host| (host, port))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(addresses: &str, public: bool) {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), public, "{address}");
            if let Ok(v4) = address.parse::<Ipv4Addr>() {
                let bits = u128::from(v4.to_bits());
                let (nat64, six_to_four) = (0x64_ff9b << 96 | bits, 0x2002 << 112 | bits << 80);
                for form in [v4.to_ipv6_mapped(), nat64.into(), six_to_four.into()] {
                    assert_eq!(is_public(form.into()), public, "{form}");
                }
            }
        }
    }

    #[test]
    fn special_addresses_are_not_public_in_any_form() {
        check(
            "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1
             127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.255
             192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255
             198.51.100.1 203.0.113.1 224.0.0.0 240.0.0.1 255.255.255.255 168.63.129.16
             :: ::1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1
             2001:db8::1 3fff::1 5f00::1 fc00::1 fdff::1 fe80::1 fec0::1 ff02::1",
            false,
        );
    }

    #[test]
    fn their_neighbours_are_public() {
        check(
            "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
             169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.167.255.255
             192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 168.63.129.15 168.63.129.17
             2001:200::1 2001:db9::1 2600::1 2a00::1",
            true,
        );
    }

    #[test]
    fn an_entry_covers_its_own_host_and_port_only() {
        for (entry, name, address, covered) in [
            ("Wiki.Test", Some("wiki.test."), "10.0.0.1:81", true),
            ("wiki.test", Some("a.wiki.test"), "10.0.0.1:81", false),
            ("wiki.test", None, "10.0.0.1:81", false),
            ("wiki.test:80", Some("wiki.test"), "10.0.0.1:81", false),
            ("10.0.0.1:81", Some("wiki.test"), "10.0.0.1:81", true),
            ("10.0.0.1", None, "[::ffff:10.0.0.1]:81", true),
            ("10.0.0.1", None, "10.0.0.2:81", false),
            ("::1", None, "[::1]:81", true),
            ("[::1]", None, "[::1]:81", true),
            ("[::1]:80", None, "[::1]:81", false),
        ] {
            let allowed: AllowedHost = entry.parse().unwrap();
            assert_eq!(
                allowed.covers(name, address.parse().unwrap()),
                covered,
                "{entry} {address}"
            );
        }
    }
}
