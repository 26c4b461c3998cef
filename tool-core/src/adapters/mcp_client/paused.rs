//! Calls that stay open on a server while their caller is away to get an answer.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use serde_json::{Map, Value};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep_until};

use super::open_call::OpenCall;
use crate::Principal;
use crate::adapters::lock::lock;

/// As long as the state that the caller comes back with is valid.
const LIFETIME: Duration = Duration::from_mins(15);
/// Beyond this number, the oldest call of the principal who has the most is cancelled.
const MAX_CALLS: usize = 1024;

/// What the rounds of one call have in common. One script can make several calls in a chain.
#[derive(PartialEq)]
pub(super) struct Key {
    chain_id: String,
    tool: String,
    arguments: Option<Map<String, Value>>,
}

impl Key {
    pub fn new(chain_id: &str, params: &CallToolRequestParams) -> Self {
        let (tool, arguments) = (params.name.to_string(), params.arguments.clone());
        Self { chain_id: chain_id.into(), tool, arguments }
    }
}

struct Paused {
    key: Key,
    owner: Option<Principal>,
    call: OpenCall,
    expiry: Instant,
}

/// Those of one server, oldest first.
#[derive(Clone, Default)]
pub(super) struct PausedCalls(Arc<Mutex<VecDeque<Paused>>>);

impl PausedCalls {
    pub fn keep(&self, key: Key, owner: Option<Principal>, call: OpenCall) {
        let Ok(runtime) = Handle::try_current() else { return };
        let (mut calls, expiry) = (lock(&self.0), Instant::now() + LIFETIME);
        if calls.len() == MAX_CALLS {
            let position = giving_way(&calls);
            calls.remove(position);
        }
        calls.push_back(Paused { key, owner, call, expiry });
        let later = Arc::downgrade(&self.0);
        runtime.spawn(async move {
            sleep_until(expiry).await;
            if let Some(calls) = later.upgrade() {
                lock(&calls).retain(|paused| paused.expiry > expiry);
            }
        });
    }

    pub fn take(&self, key: &Key) -> Option<OpenCall> {
        let mut calls = lock(&self.0);
        let position = calls.iter().position(|paused| paused.key == *key)?;
        calls.remove(position).map(|paused| paused.call)
    }
}

fn giving_way(calls: &VecDeque<Paused>) -> usize {
    let mut counts = HashMap::<_, usize>::new();
    for paused in calls {
        *counts.entry(&paused.owner).or_default() += 1;
    }
    (0..calls.len()).min_by_key(|&position| Reverse(counts[&calls[position].owner])).unwrap_or(0)
}
