//! The `fetch_url` tool: the public web as text, and nothing behind the host's firewall.

mod body;
mod charset;
mod connect;
mod content;
mod document;
mod download;
mod error;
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

use tool_core::DynTool;
use url::Url;

use self::document::Document;
use self::download::Downloader;
use self::fetch_url::FetchUrl;
use self::recent::RecentCache;
pub(crate) use self::settings::{ProxyUrl, Settings};
use crate::BuildError;
use crate::result_limit::ResultLimit;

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
