//! One fetch from start to end: redirects, robots, the body and its conversion, under one deadline.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use tokio::sync::Semaphore;
use tool_core::{Context, ToolError};
use url::Url;

use super::body::Body;
use super::connect::{Answer, Connector, MAX_REDIRECTS};
use super::content::{Content, ContentType};
use super::error::{HTTP_ERROR, TOO_LARGE, advice_on_status, display_url, stopped};
use super::redirect_filter::RedirectFilter;
use super::robots::Robots;
use super::settings::Settings;
use crate::BuildError;
use crate::heavy::HeavyWork;
use crate::image::image_format;

/// How much of an error's body is read for the server's explanation.
const ERROR_BODY_BYTES: usize = 64 * 1024;
/// A longer body waits for its turn, both to be read and to be converted.
const LARGE_BYTES: usize = 256 * 1024;
const MAX_LARGE_BODIES: usize = 12;

pub(super) struct Downloader {
    connector: Connector,
    robots: Option<Robots>,
    timeout: Duration,
    max_bytes: usize,
    large_bodies: Semaphore,
    heavy: HeavyWork,
}

impl Downloader {
    pub(super) fn new(settings: &Settings) -> Result<Self, BuildError> {
        Ok(Self {
            connector: Connector::new(settings)?,
            robots: settings.respect_robots.then(Robots::default),
            timeout: settings.timeout,
            max_bytes: settings.max_bytes,
            large_bodies: Semaphore::new(MAX_LARGE_BODIES),
            heavy: HeavyWork::default(),
        })
    }

    /// The content, and the URL that the redirects led to.
    pub(super) async fn download(
        &self,
        url: &Url,
        raw: bool,
        cx: &Context,
    ) -> Result<(Content, Url), ToolError> {
        let (work, filter) = (CancelOnDrop(Context::new()), RedirectFilter::of(cx));
        tokio::select! {
            content = self.follow(url, raw, &filter, &work.0) => content,
            () = cx.cancelled() => Err(stopped()),
            () = tokio::time::sleep(self.timeout) => {
                let (url, seconds) = (display_url(url), self.timeout.as_secs_f64());
                let advice = "Try again later, or use another source.";
                let message = format!("Fetching {url} took more than {seconds} s. {advice}");
                Err(ToolError::new(ToolError::TIMEOUT, message))
            }
        }
    }

    async fn follow(
        &self,
        start: &Url,
        raw: bool,
        filter: &RedirectFilter,
        cx: &Context,
    ) -> Result<(Content, Url), ToolError> {
        let mut url = start.clone();
        for _ in 0..=MAX_REDIRECTS {
            if let Some(robots) = &self.robots {
                robots.check(&url, &self.connector, filter, cx).await?;
            }
            match self.connector.get(&url, cx).await? {
                Answer::Redirect(next) if filter.allows(&url, &next) => url = next,
                Answer::Redirect(next) => {
                    let message = format!(
                        "{} redirects to another host, which needs a call of its own: {:.8192}",
                        display_url(&url),
                        next.as_str()
                    );
                    return Err(ToolError::new("redirected", message));
                }
                Answer::Final(response) if response.status().is_success() => {
                    let mut content = self.read_whole(response, raw, cx).await?;
                    if let Content::Text(document) = &mut content
                        && url != *start
                    {
                        document.notes.push(format!("Redirected to {}", display_url(&url)));
                    }
                    return Ok((content, url));
                }
                Answer::Final(response) => {
                    return Err(status_error(response, &self.heavy, cx).await);
                }
            }
        }
        let start = display_url(start);
        let message =
            format!("{start} redirects more than {MAX_REDIRECTS} times. Use another source.");
        Err(ToolError::new(HTTP_ERROR, message))
    }

    async fn read_whole(
        &self,
        response: Response,
        raw: bool,
        cx: &Context,
    ) -> Result<Content, ToolError> {
        let (url, declared) = (response.url().clone(), ContentType::new(response.headers())?);
        let is_encoded = response.headers().contains_key(CONTENT_ENCODING);
        let stated = response.content_length().filter(|_| !is_encoded);
        if stated.is_none_or(|length| length <= self.max_bytes as u64) {
            let is_small = stated.is_some_and(|length| length <= LARGE_BYTES as u64);
            let _place = if is_small { None } else { self.large_bodies.acquire().await.ok() };
            let body = Body::read(response, self.max_bytes, cx).await?;
            if body.is_whole {
                return convert(declared, body, url, raw, &self.heavy, cx).await;
            }
        }
        let (url, limit) = (display_url(&url), self.max_bytes);
        let message =
            format!("{url} is larger than the limit of {limit} bytes. Use a smaller source.");
        Err(ToolError::new(TOO_LARGE, message))
    }
}

/// Stops the blocking work of a download, which dropping its future does not.
struct CancelOnDrop(Context);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

async fn convert(
    declared: ContentType,
    body: Body,
    url: Url,
    raw: bool,
    heavy: &HeavyWork,
    cx: &Context,
) -> Result<Content, ToolError> {
    let is_heavy = body.bytes.len() > LARGE_BYTES || image_format(&body.bytes).is_some();
    let read = move |cx: &Context| declared.read(body.bytes, &url, raw, cx);
    if is_heavy { heavy.run(cx, read).await } else { cx.blocking(read).await }
}

/// The error for a status that is not a success, with the start of what the server said.
async fn status_error(response: Response, heavy: &HeavyWork, cx: &Context) -> ToolError {
    let (url, status) = (response.url().clone(), response.status());
    let advice = advice_on_status(&response);
    let headline = format!("{} answered {status}. {advice}", display_url(&url));
    let explanation = async {
        let declared = ContentType::new(response.headers())?;
        convert(declared, Body::read(response, ERROR_BODY_BYTES, cx).await?, url, false, heavy, cx)
            .await
    };
    let message = match explanation.await {
        Ok(Content::Text(body)) if !body.text.trim().is_empty() => {
            format!("{headline} Its answer begins:\n{:.500}", body.text.trim())
        }
        _ => headline,
    };
    ToolError::new(HTTP_ERROR, message)
}
