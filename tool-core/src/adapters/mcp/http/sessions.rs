//! The sessions of clients before 2026-07-28, and the cap on their number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderMap;
use rmcp::ErrorData;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use tokio::time::Instant;

use super::SESSION_HEADER;

/// A person may leave a conversation for a while, and few clients recover from a lost session.
const IDLE_LIMIT: Duration = Duration::from_hours(1);

/// Many clients never end their sessions, so at the cap one that is idle this long gives way.
const IDLE_LIMIT_WHEN_FULL: Duration = Duration::from_mins(5);

/// A session holds each answer this long, for a client that reconnects after the advised 3 s. rmcp
/// walks all that it holds on every message, so its default of a minute slows a busy session.
pub(super) const RESUME_WINDOW: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub(super) manager: Arc<LocalSessionManager>,
    max: usize,
    /// When each session was last used. Each [`Visit`] has a clone.
    last_used: Mutex<HashMap<SessionId, Arc<Mutex<Instant>>>>,
    /// Sessions open one at a time, so that two cannot take the last place.
    opening: tokio::sync::Mutex<()>,
}

impl Sessions {
    pub(super) fn new(max: usize) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_LIMIT);
        manager.session_config.completed_cache_ttl = RESUME_WINDOW;
        let (last_used, opening) = Default::default();
        Self { manager: manager.into(), max, last_used, opening }
    }

    /// Marks the session that the headers name as in use.
    pub(super) fn visit(&self, headers: &HeaderMap) -> Option<Visit> {
        let id = headers.get(SESSION_HEADER)?.to_str().ok()?;
        lock(&self.last_used).get(id).cloned().map(Visit)
    }

    /// Runs `handshake`, which answers `initialize`, if there is a place for its session.
    pub(super) async fn open<B>(
        &self,
        handshake: impl Future<Output = http::Response<B>>,
    ) -> Result<http::Response<B>, ErrorData> {
        let _one_at_a_time = self.opening.lock().await;
        let open = self.manager.sessions.read().await;
        let is_full = open.len() >= self.max;
        // Sessions end without notice, so those that have are forgotten here.
        if is_full || lock(&self.last_used).len() > 2 * open.len() {
            lock(&self.last_used).retain(|id, _| open.contains_key(id));
        }
        drop(open);
        if is_full {
            let idle = self.longest_idle().ok_or_else(|| {
                let max = self.max;
                let cause = format!(
                    "the server has its limit of {max} sessions; end one with DELETE, or try again in a few minutes"
                );
                ErrorData::internal_error(cause, None)
            })?;
            let _already_ended = self.manager.close_session(&idle).await;
        }
        let response = handshake.await;
        if let Some(id) = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()) {
            lock(&self.last_used).insert(id.into(), Mutex::new(Instant::now()).into());
        }
        Ok(response)
    }

    fn longest_idle(&self) -> Option<SessionId> {
        let sessions = lock(&self.last_used);
        let idle = sessions.iter().filter(|(_, last_used)| Arc::strong_count(last_used) == 1);
        let (since, id) = idle.map(|(id, last_used)| (*lock(last_used), id)).min()?;
        (since.elapsed() >= IDLE_LIMIT_WHEN_FULL).then(|| id.clone())
    }
}

/// Keeps a session from counting as idle while a request or a stream of it is open.
pub(super) struct Visit(Arc<Mutex<Instant>>);

impl Drop for Visit {
    fn drop(&mut self) {
        *lock(&self.0) = Instant::now();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
