//! The errors that several steps of a fetch can give.

use std::error::Error;
use std::iter;

use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use tool_core::ToolError;
use url::{Position, Url};

pub(super) const BLOCKED_ADDRESS: &str = "blocked_address";
pub(super) const HTTP_ERROR: &str = "http_error";
pub(super) const TOO_LARGE: &str = "too_large";

/// A URL for a message: short, and without a password.
pub(super) fn display_url(url: &Url) -> String {
    format!("{}://{:.300}", url.scheme(), &url[Position::BeforeHost..])
}

pub(super) fn stopped() -> ToolError {
    ToolError::new(ToolError::CANCELLED, "The fetch was stopped.")
}

pub(super) fn not_text(what: &str) -> ToolError {
    let message = format!(
        "The response is {what:.100}. Only text and PNG, JPEG, GIF or WebP images can be fetched; \
         look for an HTML or text version."
    );
    ToolError::new("not_text", message)
}

/// Describes a failure by its root cause. The errors that wrap it say only that a request failed.
pub(super) fn failure(url: &Url, error: &(dyn Error + 'static)) -> ToolError {
    let cause = iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    let (url, cause) = (display_url(url), cause.to_string());
    let message = format!("Cannot fetch {url}: {cause:.300}. Check the URL, or try again later.");
    ToolError::new(HTTP_ERROR, message)
}

/// The next step after a status that is not a success.
pub(super) fn advice_on_status(response: &Response) -> String {
    let wait = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let status = response.status();
    match wait.filter(|wait| !wait.is_empty()) {
        Some(wait) if wait.parse::<u32>().is_ok() => {
            format!("Try again in {wait} s (Retry-After).")
        }
        Some(date) => format!("Try again after {date:.40} (Retry-After)."),
        None if status.is_server_error() || status.as_u16() == 429 => "Try again later.".into(),
        None => "Check the URL, or use another source.".into(),
    }
}
