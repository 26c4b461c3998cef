//! The `fetch_url` tool: the public web as text, and nothing behind the host's firewall.

mod body;
mod charset;
mod connect;
mod content;
mod document;
mod download;
mod fetch_url;
mod find;
mod html;
mod markdown;
mod outline;
mod page;
mod recent;
mod robots;
mod settings;

use std::sync::Arc;

use tool_core::{DynTool, ToolError};
use url::{Position, Url};

use self::document::Document;
use self::download::Downloader;
use self::fetch_url::FetchUrl;
use self::recent::RecentCache;
pub(crate) use self::settings::{ProxyUrl, Settings};
use crate::BuildError;
use crate::result_limit::ResultLimit;

const HTTP_ERROR: &str = "http_error";
const TOO_LARGE: &str = "too_large";

#[derive(Clone)]
pub(crate) struct Fetch {
    downloader: Arc<Downloader>,
    page_size: ResultLimit,
    /// The documents that are being paged through, by URL and `raw`.
    documents: Arc<RecentCache<(Url, bool), Arc<Document>>>,
}

impl Fetch {
    pub(crate) fn new(settings: &Settings, page_size: ResultLimit) -> Result<Self, BuildError> {
        Ok(Self {
            downloader: Arc::new(Downloader::new(settings)?),
            page_size,
            documents: Arc::default(),
        })
    }

    /// The same tool with its own documents, so that no other agent's fetch shifts its pages.
    pub(crate) fn for_agent(&self) -> Self {
        Self { documents: Arc::default(), ..self.clone() }
    }

    pub(crate) fn tools(&self) -> Vec<DynTool> {
        vec![DynTool::new(FetchUrl::new(self.clone()))]
    }
}

/// A URL for a message: short, and without a password.
fn display_url(url: &Url) -> String {
    format!("{}://{:.300}", url.scheme(), &url[Position::BeforeHost..])
}

fn not_text(what: &str) -> ToolError {
    let message = format!(
        "The response is {what:.100}. Only text and PNG, JPEG, GIF or WebP images can be fetched; \
         look for an HTML or text version."
    );
    ToolError::new("not_text", message)
}
