//! A server's list of tools, and the notices that it has changed.

use std::collections::HashSet;
use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{
    ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams, SubscriptionFilter,
};
use serde_json::{Map, Value};
use tokio::time::sleep;

use super::connection::{Connection, explain};

const MAX_TOOLS: usize = 10_000;
const MAX_BYTES: usize = 32 << 20;

/// A list is read again after its `ttlMs`, within these bounds, since a notice can get lost.
const SHORTEST_LIFE: Duration = Duration::from_secs(10);
const LONGEST_LIFE: Duration = Duration::from_mins(5);

pub(super) struct Listing {
    pub definitions: Vec<Value>,
    pub fresh_for: Duration,
}

/// Reads every page.
pub(super) async fn list(connection: &Connection) -> Result<Listing, String> {
    let mut listing = Listing { definitions: Vec::new(), fresh_for: LONGEST_LIFE };
    let (mut cursor, mut seen, mut bytes) = (None::<String>, HashSet::new(), 0);
    loop {
        let params = PaginatedRequestParams::default().with_cursor(cursor.clone());
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(params));
        let mut page = match connection.request(request, Map::new()).await {
            Ok(page) => page,
            // Some servers have no tools, and some write an empty cursor on their last page.
            Err(ServiceError::McpError(error))
                if error.code == ErrorCode::METHOD_NOT_FOUND || cursor.as_deref() == Some("") =>
            {
                return Ok(listing);
            }
            Err(error) => return Err(format!("cannot list its tools: {}", explain(&error))),
        };
        bytes += page.to_string().len();
        let Some(Value::Array(definitions)) = page.get_mut("tools").map(Value::take) else {
            return Err("its answer to `tools/list` has no array `tools`".into());
        };
        listing.definitions.extend(definitions);
        if listing.definitions.len() > MAX_TOOLS || bytes > MAX_BYTES {
            return Err(format!("its list is over the limit of {MAX_TOOLS} tools or 32 MiB"));
        }
        if let Some(milliseconds @ 1..) = page["ttlMs"].as_u64() {
            let life = Duration::from_millis(milliseconds);
            listing.fresh_for = life.clamp(SHORTEST_LIFE, listing.fresh_for);
        }
        match page["nextCursor"].as_str() {
            Some(next) if seen.insert(next.to_owned()) => cursor = Some(next.to_owned()),
            _ => return Ok(listing),
        }
    }
}

/// From 2026-07-28 on, a server sends notices only to those who subscribe. The router sees them.
pub(super) async fn stay_subscribed(connection: &Connection) -> Infallible {
    let info = connection.peer().peer_info();
    let notifies = info.and_then(|info| info.capabilities.tools.as_ref()?.list_changed);
    if !connection.is_modern() || notifies != Some(true) {
        return pending().await;
    }
    let mut pause = Duration::from_secs(1);
    loop {
        let filter = SubscriptionFilter::builder().tools_list_changed().build();
        if let Ok(mut subscription) = connection.peer().listen(filter).await {
            // The list may have changed while nobody listened.
            connection.signals.list_changed.notify_one();
            while let Ok(Some(_)) = subscription.next().await {
                pause = Duration::from_secs(1);
            }
        }
        sleep(pause).await;
        pause = (pause * 2).min(Duration::from_secs(30));
    }
}
