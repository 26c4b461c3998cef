//! The sessions of clients before 2026-07-28: whose they are, and which one ends at the limit.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use rmcp::ErrorData;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use tokio::time::Instant;

use crate::adapters::lock::lock;
use crate::adapters::mcp::attached::SESSION_HEADER;
use crate::adapters::mcp::caller::Caller;

/// A person may leave a conversation for a while, and few clients recover from a lost session.
const IDLE_LIMIT: Duration = Duration::from_hours(1);

/// Many clients never end their sessions, so at the limit one that is idle this long gives way.
const IDLE_LIMIT_WHEN_FULL: Duration = Duration::from_mins(5);

/// A session holds each answer this long, for a client that reconnects after the advised 3 s. rmcp
/// walks all that it holds on every message, so its default of a minute slows a busy session.
pub(super) const RESUME_WINDOW: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    max: usize,
    /// Each [`SessionInUse`] has a clone.
    known: Mutex<HashMap<SessionId, Arc<Session>>>,
    /// Sessions open one at a time, so that two cannot take the last place.
    opening: tokio::sync::Mutex<()>,
}

struct Session {
    owner: Caller,
    last_used: Mutex<Instant>,
}

impl Sessions {
    pub fn new(max: usize) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_LIMIT);
        manager.session_config.completed_cache_ttl = RESUME_WINDOW;
        let (known, opening) = Default::default();
        Self { manager: manager.into(), max, known, opening }
    }

    /// The session that the headers name, if it is the caller's. Any other id is replaced, so that
    /// rmcp answers exactly as for a session that does not exist.
    pub fn enter(&self, headers: &mut HeaderMap, caller: Caller) -> Option<SessionInUse> {
        let id = headers.get(SESSION_HEADER)?.to_str().unwrap_or_default();
        let session = lock(&self.known).get(id).filter(|session| session.owner == caller).cloned();
        if session.is_none() {
            headers.insert(SESSION_HEADER, HeaderValue::from_static("unknown"));
        }
        session.map(SessionInUse)
    }

    /// Runs `handshake`, which answers `initialize`, if there is a place for its session. Another
    /// session ends to make that place only if the handshake succeeds.
    pub async fn open<B>(
        &self,
        owner: Caller,
        handshake: impl Future<Output = http::Response<B>>,
    ) -> Result<http::Response<B>, ErrorData> {
        let _one_at_a_time = self.opening.lock().await;
        let open = self.manager.sessions.read().await;
        let is_full = open.len() >= self.max;
        // Sessions end without notice, so those that have are forgotten here.
        if is_full || lock(&self.known).len() > 2 * open.len() {
            lock(&self.known).retain(|id, _| open.contains_key(id));
        }
        drop(open);
        let replaced = is_full.then(|| self.giving_way_to(owner)).transpose()?;
        let response = handshake.await;
        if let Some(id) = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()) {
            let session = Session { owner, last_used: Instant::now().into() };
            lock(&self.known).insert(id.into(), session.into());
            if let Some(replaced) = replaced {
                let _already_ended = self.manager.close_session(&replaced).await;
            }
        }
        Ok(response)
    }

    /// A session gives way if its owner would still have as many as the newcomer, or if it has long
    /// been idle and its owner has as many now. Those of the largest owner go first.
    fn giving_way_to(&self, newcomer: Caller) -> Result<SessionId, ErrorData> {
        let (sessions, mut counts) = (lock(&self.known), HashMap::from([(newcomer, 0_usize)]));
        for session in sessions.values() {
            *counts.entry(session.owner).or_default() += 1;
        }
        let candidates = sessions.iter().filter_map(|(id, session)| {
            let surplus = counts[&session.owner].checked_sub(counts[&newcomer])?;
            let (is_in_use, last_used) =
                (Arc::strong_count(session) > 1, *lock(&session.last_used));
            let is_abandoned = !is_in_use && last_used.elapsed() >= IDLE_LIMIT_WHEN_FULL;
            (surplus > 1 || is_abandoned).then_some((Reverse(surplus), is_in_use, last_used, id))
        });
        candidates.min().map(|(.., id)| id.clone()).ok_or_else(|| {
            let max = self.max;
            let cause = format!(
                "the server has its limit of {max} sessions; end one with DELETE, or try again in a few minutes"
            );
            ErrorData::internal_error(cause, None)
        })
    }
}

/// Keeps a session from counting as idle while a request or a stream of it is open.
pub(super) struct SessionInUse(Arc<Session>);

impl Drop for SessionInUse {
    fn drop(&mut self) {
        *lock(&self.0.last_used) = Instant::now();
    }
}
