//! The `requestState` that carries a call's answers from one round to the next.
//!
//! The client holds it, so it is signed. It is not encrypted: it has only what the client sent.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rmcp::model::{RequestStateCodec, RequestStateError, SealOptions};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::attached::{authorization, extension};
use super::caller::Caller;
use super::raw_arguments::RawArguments;
use crate::{Context, ToolCall};

/// After this, the questions are asked again.
const LIFETIME: Duration = Duration::from_mins(15);

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    /// The key of the call in its first round, which every later round gets too.
    pub chain_id: String,
    /// By the fingerprint of the request.
    pub answers: BTreeMap<String, Value>,
    /// The fingerprint of each request that the last round sent, by its key.
    pub asked: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(super) struct StateKey(RequestStateCodec);

impl StateKey {
    pub fn new(key: [u8; 32]) -> Self {
        Self(RequestStateCodec::new_unchecked(key))
    }

    pub fn random() -> Self {
        Self(RequestStateCodec::new_unchecked(
            [Uuid::new_v4(), Uuid::new_v4()].map(Uuid::into_bytes).concat(),
        ))
    }

    pub fn seal(&self, state: &State, binding: &str) -> String {
        let options = SealOptions::new().associated_data(binding.as_bytes()).ttl(LIFETIME);
        self.0.seal_with(json!(state).to_string().as_bytes(), &options)
    }

    /// `None` if the state has expired.
    pub fn open(&self, sealed: &str, binding: &str) -> Result<Option<State>, ErrorData> {
        match self.0.open_json_with(sealed, binding.as_bytes()) {
            Ok(state) => Ok(Some(state)),
            Err(RequestStateError::Expired) => Ok(None),
            Err(_) => Err(ErrorData::invalid_params(
                "this server did not issue that `requestState` for this caller, tool and arguments; make the call again without it",
                None,
            )),
        }
    }
}

/// What a state is good for: one caller, one tool, and its arguments in any order of keys.
///
/// Arguments that are too large for rmcp to parse are not parsed here either, so their text must match.
pub(super) fn binding(
    call: &ToolCall,
    cx: &Context,
    request: &RequestContext<RoleServer>,
) -> String {
    let caller = json!(Caller::new(Some(cx), authorization(request)));
    let text = call.arguments();
    let mut arguments: Value = match extension::<RawArguments>(request) {
        Some(_) => text.into(),
        None => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    };
    arguments.sort_all_objects();
    fingerprint(&Value::Array(vec![caller, call.name().into(), arguments]))
}

pub(super) fn fingerprint(value: &Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(value.to_string())[..18])
}
