//! What a site's `robots.txt` allows, by RFC 9309.

use std::sync::Arc;

use texting_robots::Robot;
use tool_core::{Context, ToolError};
use url::{Origin, Url};

use super::connect::{Answer, Body, Connector, MAX_REDIRECTS};
use super::recent::Recent;
use super::{HTTP_ERROR, shown};

const AGENT: &str = "tool-std";
const LIFT: &str =
    "The host can turn this check off with `respect_robots_txt` (`--ignore-robots-txt`).";
/// The least that the RFC asks a reader to take in.
const MAX_BYTES: usize = 500 * 1024;
/// The parser compiles a regular expression for each rule with a `$`.
const MAX_ANCHORED_RULES: usize = 1000;

/// The files of the sites that were visited last.
#[derive(Default)]
pub(super) struct Robots(Recent<Origin, Arc<str>>);

impl Robots {
    pub(super) async fn check(
        &self,
        url: &Url,
        via: &Connector,
        cx: &Context,
    ) -> Result<(), ToolError> {
        let rules = if let Some(rules) = self.0.get(&url.origin()) {
            rules
        } else {
            let rules: Arc<str> = download(url, via, cx).await?.into();
            self.0.set(url.origin(), Some(Arc::clone(&rules)));
            rules
        };
        let target = url.to_string();
        let allows =
            move |_: &Context| Robot::new(AGENT, rules.as_bytes()).map(|it| it.allowed(&target));
        let problem = match cx.blocking(allows).await {
            Ok(true) => return Ok(()),
            Ok(false) => "asks programs not to fetch",
            Err(_) => "cannot be understood, and may forbid",
        };
        let url = shown(url);
        let message = format!("The site's robots.txt {problem} {url}. Use another source. {LIFT}");
        Err(ToolError::new("robots_disallowed", message))
    }
}

/// The site's rules; empty if it has none.
async fn download(page: &Url, via: &Connector, cx: &Context) -> Result<String, ToolError> {
    let mut url = page.clone();
    url.set_path("/robots.txt");
    url.set_query(None);
    for _ in 0..=MAX_REDIRECTS {
        match via.get(&url, cx).await? {
            Answer::Redirect(next) => url = next,
            Answer::Final(response) if response.status().is_success() => {
                return Ok(usable_lines(&Body::read(response, MAX_BYTES).await?));
            }
            Answer::Final(response) if response.status().is_server_error() => {
                let (url, status) = (shown(&url), response.status());
                let message = format!(
                    "{url} answered {status}, so the site's rules are unknown and the page was not \
                     fetched. Try again later. {LIFT}"
                );
                return Err(ToolError::new(HTTP_ERROR, message));
            }
            Answer::Final(_) => break,
        }
    }
    Ok(String::new())
}

fn usable_lines(body: &Body) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(&body.bytes);
    let mut lines: Vec<&str> = text.split(['\r', '\n']).collect();
    if !body.is_whole {
        // Half a rule would match more than the whole.
        lines.pop();
    }
    let mut anchored = 0;
    lines.retain(|line| {
        anchored += usize::from(line.contains('$'));
        anchored <= MAX_ANCHORED_RULES || !line.contains('$')
    });
    lines.join("\n").replace('\0', "")
}
