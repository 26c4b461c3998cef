//! The formats of strings that calls are held to.
//!
//! Each test refuses what is plainly something else, such as a name in place of an address. It
//! admits every spelling in real use, and leaves the details to the type or the tool.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::OnceLock;

use regex_lite::Regex;

use super::node::{Node, list, type_of};

#[derive(Debug)]
pub(crate) struct StringFormat {
    names: &'static [&'static str],
    noun: &'static str,
    pub example: &'static str,
    test: Test,
}

#[derive(Debug)]
enum Test {
    Function(fn(&str) -> bool),
    /// The start of the text, in any letter case.
    Prefix(&'static str, OnceLock<Regex>),
}

const fn format(
    names: &'static [&'static str],
    noun: &'static str,
    example: &'static str,
    test: Test,
) -> StringFormat {
    StringFormat { names, noun, example, test }
}

const fn prefix(pattern: &'static str) -> Test {
    Test::Prefix(pattern, OnceLock::new())
}

const DATE: &str = r"([+-]?\d{4,6}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])|\d{8})($|[t z+-])";
const TIME: &str = r"t?([01]?\d|2[0-4]):?[0-5]\d";

static FORMATS: [StringFormat; 14] = [
    format(
        &["date-time"],
        "a date and time with an offset from UTC",
        "2026-01-31T09:30:00+01:00",
        prefix(DATE),
    ),
    format(
        &["partial-date-time"],
        "a date and time without an offset",
        "2026-01-31T09:30:00",
        prefix(DATE),
    ),
    format(
        &["zoned-date-time"],
        "a date and time with a zone",
        "2026-01-31T09:30:00+01:00[Europe/Paris]",
        prefix(DATE),
    ),
    format(&["date"], "a date", "2026-01-31", prefix(DATE)),
    format(&["time"], "a time with an offset from UTC", "09:30:00+01:00", prefix(TIME)),
    format(&["partial-time"], "a time", "09:30:00", prefix(TIME)),
    // Go, Protocol Buffers and jiff also write a duration as `1h30m`.
    format(&["duration"], "a duration", "PT1H30M", prefix(r"[+-]?(pt?[+-]?)?\d")),
    format(
        &["uuid"],
        "a UUID",
        "67e55044-10b1-426f-9247-bb680e5fe0c8",
        prefix(r"(urn:uuid:|\{)?([\da-f]-?){32}\}?$"),
    ),
    format(
        &["uri", "iri", "url"],
        "an absolute URL",
        "https://example.com/page",
        prefix(r"[a-z][a-z\d+.-]*:(\S|$)"),
    ),
    format(
        &["email", "idn-email"],
        "an email address",
        "name@example.com",
        Test::Function(is_email),
    ),
    format(
        &["hostname", "idn-hostname"],
        "a host name",
        "example.com",
        Test::Function(is_hostname),
    ),
    format(&["ip"], "an IP address", "192.0.2.1", Test::Function(is_address::<IpAddr>)),
    format(&["ipv4"], "an IPv4 address", "192.0.2.1", Test::Function(is_address::<Ipv4Addr>)),
    format(&["ipv6"], "an IPv6 address", "2001:db8::1", Test::Function(is_address::<Ipv6Addr>)),
];

impl StringFormat {
    /// The format of a schema for strings. Without a type, JSON Schema holds it to be only a note.
    pub fn of(node: &Node) -> Option<&'static Self> {
        let is_text =
            type_of(node) == Some("string") || list(node, "type").contains(&"string".into());
        let name = node.get("format")?.as_str().filter(|_| is_text)?;
        FORMATS.iter().find(|format| format.names.contains(&name))
    }

    pub fn admits(&self, text: &str) -> bool {
        match &self.test {
            Test::Function(admits) => admits(text),
            Test::Prefix(pattern, regex) => {
                let compile = || Regex::new(&format!("(?i)^{pattern}")).expect("a valid pattern");
                // No pattern needs more than this, and a data URL may have megabytes.
                regex.get_or_init(compile).is_match(&text[..text.floor_char_boundary(80)])
            }
        }
    }

    /// Whether `text` has no offset from UTC, although this format asks for one.
    pub fn lacks_offset(&self, text: &str) -> bool {
        let time = text.split_once(':').map_or("", |(_, time)| time);
        self.example.contains('+') && !time.contains(['+', '-', 'Z', 'z'])
    }
}

impl fmt::Display for StringFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, such as \"{}\"", self.noun, self.example)
    }
}

fn is_email(text: &str) -> bool {
    let is_word = |part: &str| !part.is_empty() && !part.contains(char::is_whitespace);
    text.rsplit_once('@').is_some_and(|(name, domain)| {
        let is_quoted = name.len() > 1 && name.starts_with('"') && name.ends_with('"');
        (is_quoted || is_word(name)) && is_word(domain)
    })
}

fn is_hostname(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || "/@".contains(c))
}

/// An address may have the name of its interface or the length of its prefix after it.
fn is_address<T: std::str::FromStr>(text: &str) -> bool {
    text.split(['%', '/']).next().is_some_and(|address| address.parse::<T>().is_ok())
}
