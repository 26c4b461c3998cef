//! Says which form a date, a time or the like must have, where its type has refused it.

use serde_json::Value;

use super::Rules;
use super::path::{Path, Place};
use super::probe::Probe;
use super::rule::JsonType;
use super::walk::walk;

pub(super) struct StringFormat {
    name: &'static str,
    pub noun: &'static str,
    pub example: &'static str,
}

const fn format(name: &'static str, noun: &'static str, example: &'static str) -> StringFormat {
    StringFormat { name, noun, example }
}

const FORMATS: &[StringFormat] = &[
    format("date-time", "a date and time with an offset from UTC", "2026-01-31T09:30:00+01:00"),
    format("partial-date-time", "a date and time without an offset", "2026-01-31T09:30:00"),
    format(
        "zoned-date-time",
        "a date and time with a zone",
        "2026-01-31T09:30:00+01:00[Europe/Paris]",
    ),
    format("date", "a date", "2026-01-31"),
    format("time", "a time with an offset from UTC", "09:30:00+01:00"),
    format("partial-time", "a time", "09:30:00"),
    format("duration", "a duration", "PT1H30M"),
    format("uuid", "a UUID", "67e55044-10b1-426f-9247-bb680e5fe0c8"),
    format("uri", "an absolute URL", "https://example.com/page"),
    format("ip", "an IP address", "192.0.2.1"),
    format("ipv4", "an IPv4 address", "192.0.2.1"),
    format("ipv6", "an IPv6 address", "2001:db8::1"),
];

/// The string with a format that made the type refuse the value at `refused`.
///
/// Serde does not say where it is inside a flattened struct or a tagged enum. So the strings there
/// are replaced by examples, one more each time, until the error changes.
pub(super) fn refused_string(
    rules: &Rules,
    arguments: &Value,
    refused: &Place,
    probe: &Probe<'_>,
) -> Option<(Place, &'static StringFormat)> {
    const MAX_CANDIDATES: usize = 64;
    let mut candidates = Vec::new();
    walk(rules, rules.root, arguments, &Path::Root, &mut |id, value, path| {
        let name = rules.taking(id, JsonType::String).find_map(|(_, rule)| rule.format.as_deref());
        if let Some(format) =
            FORMATS.iter().find(|format| value.is_string() && name == Some(format.name))
            && candidates.len() < MAX_CANDIDATES
        {
            candidates
                .extend(Some((path.place(), format)).filter(|(place, _)| place.is_within(refused)));
        }
    });
    candidates.first()?;
    let error_of =
        |arguments: &Value| probe.with_replacement(arguments, &Place::default(), &Value::to_string);
    let (error, mut trial) = (error_of(arguments)?, arguments.clone());
    for (place, format) in candidates {
        let sent = std::mem::replace(place.value_mut(&mut trial)?, format.example.into());
        if error_of(&trial)? != error || place.0.len() == refused.0.len() {
            return (sent != format.example).then_some((place, format));
        }
    }
    None
}
