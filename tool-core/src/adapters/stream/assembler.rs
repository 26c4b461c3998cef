//! What each provider's file implements.

use serde_json::Value;

use super::live::Live;

/// Puts one API's events together.
pub(super) trait Assembler: Send + Sync {
    /// Whether `event` is one that only this API sends.
    fn recognizes(&self, event: &Value) -> bool;

    fn add(&mut self, event: Value, live: &mut Live);

    /// About how much memory the reply takes so far.
    fn size(&self) -> usize;

    /// The body so far, if the stream has not ended and the API can send the rest from there.
    fn checkpoint(&self) -> Option<Value> {
        None
    }

    /// The whole body, or `None` if the stream has not reached its end. `is_done` says whether
    /// `[DONE]` came.
    fn finish(self: Box<Self>, is_done: bool) -> Option<Value>;
}
