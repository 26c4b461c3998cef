//! The fields of a request that some compatible servers refuse.

use serde_json::Value;

const OLD_LIMIT: &str = "max_tokens";
const NEW_LIMIT: &str = "max_completion_tokens";

/// Sends each such field until the server refuses it.
pub struct OptionalFields {
    /// Some servers of Chat Completions know only the old name of the limit, and ignore the new one.
    repeats_limit: bool,
    refused: Vec<&'static str>,
}

impl OptionalFields {
    pub fn new(is_openai: bool) -> Self {
        Self { repeats_limit: !is_openai, refused: Vec::new() }
    }

    pub fn adapt(&self, body: &mut Value) {
        let Value::Object(fields) = body else { return };
        if let Some(limit) = fields.get(NEW_LIMIT).filter(|_| self.repeats_limit).cloned() {
            fields.insert(OLD_LIMIT.into(), limit);
        }
        fields.retain(|key, _| !self.refused.contains(&key.as_str()));
    }

    /// Notes which fields of `body` a `refusal` names, and says whether to ask again without them.
    pub fn learn(&mut self, body: &Value, refusal: &str) -> bool {
        let is_sent = |key: &str| body.get(key).is_some();
        let named = ["stream_options", "cache_control"]
            .into_iter()
            .filter(|key| is_sent(key) && refusal.contains(key));
        let limit = refused_limit(refusal).filter(|_| is_sent(OLD_LIMIT) && is_sent(NEW_LIMIT));
        let before = self.refused.len();
        self.refused.extend(named.chain(limit));
        self.refused.len() > before
    }
}

/// A server names the field that it refuses before the one that it wants. One that names only the old
/// field objects to its value, and would have no limit without it.
fn refused_limit(refusal: &str) -> Option<&'static str> {
    let new = refusal.find(NEW_LIMIT)?;
    Some(if refusal[..new].contains(OLD_LIMIT) { OLD_LIMIT } else { NEW_LIMIT })
}
