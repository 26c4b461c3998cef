//! When to ask again, by the rules of Anthropic's and OpenAI's SDKs.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

pub const MAX_RETRIES: u32 = 2;
/// A server that asks for more than this is not asked again.
pub const LONGEST_WAIT: Duration = Duration::from_mins(2);

/// The server's own verdict overrides the status. A reply that broke off has none that counts.
pub fn is_worthwhile(status: Option<u16>, headers: &HeaderMap) -> bool {
    match header(headers, "x-should-retry").and_then(|value| value.parse().ok()) {
        Some(verdict) => verdict,
        None => matches!(status, None | Some(408 | 409 | 429 | 500..)),
    }
}

/// The wait that the server asks for, if it does.
pub fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, per_second: f64| {
        let seconds = header(headers, name)?.parse::<f64>().ok()? / per_second;
        (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    let date = || {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    };
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
}

/// Half a second, doubled for each earlier retry, less up to a quarter so that clients spread out.
pub fn backoff(retries: u32) -> Duration {
    (Duration::from_millis(500) * 2_u32.pow(retries)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
