//! What a site's `robots.txt` allows, by RFC 9309.

mod rules;

use std::sync::Arc;

use tool_core::{Context, ToolError};
use url::{Origin, Url};

use self::rules::Rules;
use super::body::Body;
use super::connect::{Answer, Connector, MAX_REDIRECTS};
use super::error::{HTTP_ERROR, advice_on_status, display_url};
use super::recent::RecentCache;
use super::redirect_filter::RedirectFilter;

const AGENT: &str = "tool-std";
const HOW_TO_DISABLE: &str =
    "The host can turn this check off with `respect_robots_txt` (`--ignore-robots-txt`).";
/// The smallest parsing limit that the RFC allows.
const MAX_BYTES: usize = 500 * 1024;

/// The rules of the most recently visited sites.
#[derive(Default)]
pub(super) struct Robots(RecentCache<Origin, Arc<Rules>>);

impl Robots {
    pub(super) async fn check(
        &self,
        url: &Url,
        via: &Connector,
        filter: &RedirectFilter,
        cx: &Context,
    ) -> Result<(), ToolError> {
        let rules = if let Some(rules) = self.0.get(&url.origin()) {
            rules
        } else {
            let rules = Arc::new(download(url, via, filter, cx).await?);
            self.0.set(url.origin(), Some(Arc::clone(&rules)));
            rules
        };
        let target = url.clone();
        if cx.blocking(move |cx| rules.allow(&target, cx)).await {
            return Ok(());
        }
        let url = display_url(url);
        let message = format!(
            "The site's robots.txt asks programs not to fetch {url}. Use another source. {HOW_TO_DISABLE}"
        );
        Err(ToolError::new("robots_disallowed", message))
    }
}

/// The site's rules; empty if it has none.
async fn download(
    page: &Url,
    via: &Connector,
    filter: &RedirectFilter,
    cx: &Context,
) -> Result<Rules, ToolError> {
    let mut url = page.clone();
    url.set_path("/robots.txt");
    url.set_query(None);
    url.set_fragment(None);
    for _ in 0..=MAX_REDIRECTS {
        match via.get(&url, cx).await? {
            Answer::Redirect(next) if filter.allows(page, &next) => url = next,
            Answer::Final(response) if response.status().is_success() => {
                let body = Body::read(response, MAX_BYTES, cx).await?;
                return Ok(cx.blocking(move |_| parse(&body)).await);
            }
            Answer::Final(response) if response.status().is_server_error() => {
                let (url, status) = (display_url(&url), response.status());
                let advice = advice_on_status(&response);
                let message = format!(
                    "{url} answered {status}, so the site's rules are unknown and the page was not \
                     fetched. {advice} {HOW_TO_DISABLE}"
                );
                return Err(ToolError::new(HTTP_ERROR, message));
            }
            Answer::Redirect(_) | Answer::Final(_) => break,
        }
    }
    Ok(Rules::default())
}

fn parse(body: &Body) -> Rules {
    let (text, ..) = encoding_rs::UTF_8.decode(&body.bytes);
    let mut lines = text.split(['\r', '\n']);
    if !body.is_whole {
        // A truncated rule would match more than the full one.
        lines.next_back();
    }
    Rules::parse(lines, AGENT)
}
