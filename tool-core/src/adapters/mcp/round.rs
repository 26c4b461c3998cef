//! One run of a call for a client of 2026-07-28, to which a server sends no requests.
//!
//! A request without an answer ends the round with `input_required`. The client then repeats the
//! call with the answer, and the tool runs again from its start.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use rmcp::model::{InputRequests, InputResponses};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::state::{State, fingerprint};
use crate::adapters::lock::lock;
use crate::arguments::Restart;

#[derive(Default)]
pub(super) struct Round {
    chain_id: String,
    /// Answers that came without a state, which a client can give to a key that it knows.
    answers_in_advance: InputResponses,
    record: Mutex<Record>,
    has_request: Notify,
}

/// What the tool has asked, and the client has answered.
#[derive(Default)]
struct Record {
    /// By the fingerprint of the request, so that a question that has changed is asked again.
    answers: BTreeMap<String, Value>,
    times_asked: HashMap<String, usize>,
    unanswered: InputRequests,
    fingerprints: BTreeMap<String, String>,
    missing_capability: Option<&'static str>,
}

impl Round {
    pub fn first(call_key: &str, mut responses: InputResponses) -> Self {
        responses.retain(|_, response| response.is_object());
        Self { chain_id: call_key.into(), answers_in_advance: responses, ..Self::default() }
    }

    /// Responses that are not objects, or were not asked for, are ignored.
    pub fn after(
        State { chain_id, mut answers, asked }: State,
        mut responses: InputResponses,
    ) -> Self {
        for (key, id) in asked {
            answers
                .extend(responses.remove(&key).filter(Value::is_object).map(|answer| (id, answer)));
        }
        let record = Mutex::new(Record { answers, ..Record::default() });
        Self { chain_id, record, ..Self::default() }
    }

    /// The client's answer. If there is none yet, the request is kept for the result of this round.
    /// It fails for a request that such a result cannot carry.
    pub fn answer(
        &self,
        key: Option<&str>,
        method: &str,
        params: Option<Value>,
    ) -> serde_json::Result<Option<Value>> {
        let mut request = json!({"method": method});
        if let Some(params) = params {
            request["params"] = params;
        }
        let name = key.map_or_else(|| fingerprint(&request), str::to_owned);
        let mut record = lock(&self.record);
        let times = record.times_asked.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1);
        let name = if *times == 1 { name } else { format!("{name}#{times}") };
        let id = fingerprint(&json!([name, request]));
        if let Some(answer) = key.and_then(|_| self.answers_in_advance.get(&name)) {
            record.answers.insert(id.clone(), answer.clone());
        }
        if let Some(answer) = record.answers.get(&id) {
            return Ok(Some(answer.clone()));
        }
        record.unanswered.insert(name.clone(), serde_json::from_value(request)?);
        record.fingerprints.insert(name, id);
        self.has_request.notify_one();
        Ok(None)
    }

    /// Completes once a request has no answer.
    pub async fn paused(&self) {
        self.has_request.notified().await;
    }

    /// The requests for the client, and the state that the next round needs.
    pub fn take_requests(&self) -> (InputRequests, State) {
        let mut record = lock(&self.record);
        let state = State {
            chain_id: self.chain_id.clone(),
            answers: record.answers.clone(),
            asked: record.fingerprints.clone(),
        };
        (std::mem::take(&mut record.unanswered), state)
    }

    pub fn note_missing(&self, capability: &'static str) {
        lock(&self.record).missing_capability = Some(capability);
    }

    /// The last capability that a request needed and the client did not declare.
    pub fn missing_capability(&self) -> Option<&'static str> {
        lock(&self.record).missing_capability
    }
}

impl Restart for Round {
    fn chain_id(&self) -> &str {
        &self.chain_id
    }

    fn is_pausing(&self) -> bool {
        !lock(&self.record).fingerprints.is_empty()
    }
}
