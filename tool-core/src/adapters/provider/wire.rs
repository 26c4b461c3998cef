//! What each provider's file implements.

use serde_json::Value;

use super::calls::CallFields;
use super::images::ImageLimits;
use super::parts::{Part, ShownResult};
use super::request::Request;
use super::usage::Usage;
use crate::{DynTool, ToolCall};

/// The spelling of one provider's API.
pub(super) trait Wire {
    /// One tool, with the schema that was chosen for it.
    fn definition(&self, tool: &DynTool, schema: Value, strict: bool) -> Value;

    /// The request's `tools` array.
    fn tools(&self, definitions: Vec<Value>) -> Vec<Value> {
        definitions
    }

    /// The entries of `tools` by which the API loads what `search` finds among `findable`, if it can.
    fn native_search(
        &self,
        _search: &DynTool,
        _findable: &mut dyn Iterator<Item = Value>,
    ) -> Option<Vec<Value>> {
        None
    }

    fn calls(&self) -> &'static CallFields;

    fn image_limits(&self) -> ImageLimits;

    fn user_message(&self, parts: &[Part<'_>]) -> Value;

    /// A model's turn without what the API refuses to take back, which may be all of it.
    /// `is_stored` says whether the provider may have kept the turn.
    fn sendable(&self, turn: Vec<Value>, is_stored: bool) -> Vec<Value>;

    /// A message for the place of an empty turn, if the roles have to alternate.
    fn stand_in(&self) -> Option<Value> {
        None
    }

    /// Takes out of a sendable turn the reasoning, which is bound to what came before it or to an
    /// account.
    fn drop_bound_reasoning(&self, _turn: &mut Vec<Value>) {}

    /// The body of a request.
    fn request(&self, request: Request<'_>) -> Value;

    /// Whether `response` has the outline of this API's replies.
    fn recognizes(&self, response: &Value) -> bool;

    /// Reads a reply that it recognizes, or says what that lacks.
    fn read(&self, response: &Value) -> Result<Reading, &'static str>;

    /// The messages that carry one or more results.
    fn results(&self, results: &[ShownResult<'_>]) -> Vec<Value>;
}

/// What a reply holds, with the calls that must not run still in it.
pub(super) struct Reading {
    pub messages: Vec<Value>,
    pub text: String,
    pub commentary: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    pub reason: String,
    pub usage: Option<Usage>,
    pub continuation_token: Option<String>,
}

/// How a [`Turn`](crate::Turn) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// The model finished the turn, with an answer or with calls.
    Complete,
    /// The provider paused a long turn. Add its reply to the history and ask again.
    Paused,
    /// The turn ran into a limit, failed, or ended for a reason that this crate does not know.
    CutShort,
    /// The model or a filter refused.
    Refused,
}
