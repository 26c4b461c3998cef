//! The `fetch_url` tool: the public web as text, and nothing behind the host's firewall.

mod body;
mod connect;
mod content;
mod document;
mod download;
mod error;
mod fetch_url;
mod find;
mod html;
mod jobs;
mod markdown;
mod outline;
mod page;
mod recent;
mod redirect_filter;
mod robots;
mod settings;

pub(crate) use self::fetch_url::Fetch;
pub use self::redirect_filter::RedirectFilter;
pub(crate) use self::settings::{ProxyUrl, Settings};
