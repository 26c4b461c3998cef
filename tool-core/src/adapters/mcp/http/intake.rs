//! Reads a request's body within the server's budget.

use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::{Buf, BufMut};
use http::StatusCode;
use http_body::Body;
use http_body_util::BodyExt;
use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde::Deserialize;
use tokio::time::{Instant, timeout, timeout_at};

use super::refusal::Refusal;
use crate::adapters::mcp::budget::{BudgetInUse, Charge, MIN_REQUEST_BYTES};
use crate::adapters::mcp::caller::Caller;
use crate::adapters::mcp::lines::{find_id, oversized};
use crate::adapters::mcp::raw_arguments::RawArguments;

/// How long a request waits for room in the budget.
const MAX_WAIT: Duration = Duration::from_secs(30);
/// A body gets this long, and a second more for each [`MIN_BYTES_PER_SECOND`] that have come.
const BODY_TIME: Duration = Duration::from_secs(30);
const MIN_BYTES_PER_SECOND: usize = 32 << 10;

pub(super) struct Message {
    pub(super) json: Vec<u8>,
    pub(super) method: String,
    pub(super) raw_arguments: Option<RawArguments>,
    /// A call has one, and so has any long message.
    pub(super) charge: Option<Charge>,
}

impl Message {
    /// A short message that is no call needs no room, so that a ping, a cancellation or an answer
    /// gets through to a full server.
    pub(super) async fn read(
        body: impl Body,
        limit: usize,
        budget: &BudgetInUse,
        caller: Caller,
    ) -> Result<Self, Refusal> {
        let declared = body.size_hint().upper().and_then(|bytes| usize::try_from(bytes).ok());
        let (mut body, mut json, mut charge) = (pin!(body), Vec::new(), None);
        if !read_up_to(MIN_REQUEST_BYTES, body.as_mut(), |data| json.put(data)).await? {
            charge =
                timeout(MAX_WAIT, budget.reserve(caller, declared.unwrap_or(limit).min(limit)))
                    .await
                    .ok();
            let rest = limit.saturating_sub(json.len());
            let Some(charge) = &mut charge else {
                // A client that is still writing would see a broken connection, and no reason.
                read_up_to(rest, body, drop).await?;
                return Err(busy(budget, &json));
            };
            if !read_up_to(rest, body, |data| json.put(data)).await? {
                let error = oversized(limit);
                return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error, find_id(&*json)));
            }
            charge.shrink_to(json.len());
        }
        let raw_arguments = RawArguments::split_off(&mut json)
            .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error, find_id(&*json)))?;
        let Head { method } = serde_json::from_slice(&json).unwrap_or_default();
        let mut message = Self { json, method, raw_arguments, charge };
        if message.is_call() && message.charge.is_none() {
            let room = timeout(MAX_WAIT, budget.reserve(caller, message.json.len())).await;
            message.charge = Some(room.map_err(|_| busy(budget, &message.json))?);
        }
        Ok(message)
    }

    pub(super) fn is_call(&self) -> bool {
        self.method == "tools/call"
    }

    pub(super) fn id(&self) -> Option<RequestId> {
        find_id(&*self.json)
    }
}

#[derive(Default, Deserialize)]
struct Head {
    method: String,
}

/// Passes on data until more than `limit` bytes have come, and says whether the body ended first.
async fn read_up_to<B: Body>(
    limit: usize,
    mut body: Pin<&mut B>,
    mut keep: impl FnMut(B::Data),
) -> Result<bool, Refusal> {
    let failure =
        |status, cause| Refusal::new(status, ErrorData::invalid_request(cause, None), None);
    let (start, mut length) = (Instant::now(), 0);
    while length <= limit {
        let earned = Duration::from_secs((length / MIN_BYTES_PER_SECOND) as u64);
        match timeout_at(start + BODY_TIME + earned, body.frame()).await {
            Ok(Some(Ok(frame))) => {
                if let Ok(data) = frame.into_data() {
                    length += data.remaining();
                    keep(data);
                }
            }
            Ok(None) => return Ok(true),
            Ok(Some(Err(_))) => {
                return Err(failure(StatusCode::BAD_REQUEST, "the body broke off; send it again"));
            }
            Err(_) => {
                let cause = "the body came too slowly; send it again";
                return Err(failure(StatusCode::REQUEST_TIMEOUT, cause));
            }
        }
    }
    Ok(false)
}

fn busy(budget: &BudgetInUse, json: &[u8]) -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, budget.busy(), find_id(json))
}
