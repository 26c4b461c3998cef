//! A tool's progress reports as notifications to the client.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::time::{Instant, timeout_at};

use crate::{Context, Progress};

/// A tool that reports faster than the client reads loses its oldest reports, and never waits.
const BACKLOG: usize = 32;

/// Clients and proxies give up on a silent call, so one shows life at least this often.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(15);

/// Runs `call`. If the client asked for progress, all of it is sent before this returns.
pub(super) async fn relay<F: Future>(
    request: &RequestContext<RoleServer>,
    cx: Context,
    call: impl FnOnce(Context) -> F,
) -> F::Output {
    let Some(token) = request.meta.get_progress_token() else { return call(cx).await };
    let (sender, mut reports) = broadcast::channel::<Progress>(BACKLOG);
    // Weak, since a tool may keep its context after the call has ended.
    let listener = sender.downgrade();
    let cx = cx.with_progress(move |report| {
        let _call_has_ended = listener.upgrade().map(|sender| sender.send(report));
    });
    let running = async move {
        let _open = sender;
        call(cx).await
    };
    let relaying = async {
        let (mut latest, mut last_sent) = (None::<Progress>, None::<f64>);
        let mut next_beat = Instant::now() + HEARTBEAT;
        loop {
            let is_news = |report: &Progress| {
                report.done().is_finite()
                    && latest.as_ref().is_none_or(|latest| report.done() > latest.done())
            };
            match timeout_at(next_beat, reports.recv()).await {
                Ok(Ok(report)) if is_news(&report) => latest = Some(report),
                Ok(Ok(_) | Err(RecvError::Lagged(_))) => continue,
                Ok(Err(RecvError::Closed)) => return,
                Err(_silence) => {}
            }
            next_beat = Instant::now() + HEARTBEAT;
            let report =
                latest.clone().unwrap_or_else(|| Progress::new(0).with_message("Still running"));
            // The protocol wants a number that grows, even if the report is a repetition.
            let done = last_sent.map_or(report.done(), |last| report.done().max(last.next_up()));
            last_sent = Some(done);
            let mut notice = ProgressNotificationParam::new(token.clone(), done);
            notice.total = report.total().filter(|total| total.is_finite());
            notice.message = report.message().map(str::to_owned);
            if request.peer.notify_progress(notice).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(running, relaying).0
}
