//! A tool's progress reports as notifications to the client.

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::{Context, Progress};

/// A tool that reports faster than the client reads loses its oldest reports, and never waits.
const BACKLOG: usize = 32;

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
        let mut last = f64::NEG_INFINITY;
        loop {
            let report = match reports.recv().await {
                // The protocol wants a number that grows with each report.
                Ok(report) if report.done() > last && report.done().is_finite() => report,
                Ok(_) | Err(RecvError::Lagged(_)) => continue,
                Err(RecvError::Closed) => return,
            };
            last = report.done();
            let mut notice = ProgressNotificationParam::new(token.clone(), last);
            notice.total = report.total().filter(|total| total.is_finite());
            notice.message = report.message().map(str::to_owned);
            if request.peer.notify_progress(notice).await.is_err() {
                return;
            }
        }
    };
    tokio::join!(running, relaying).0
}
