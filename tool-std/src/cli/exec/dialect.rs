//! The fields of a request on which compatible servers differ.

use serde_json::Value;

const OLD_LIMIT: &str = "max_tokens";
const NEW_LIMIT: &str = "max_completion_tokens";

/// Sends each such field until the server refuses it.
pub struct Dialect {
    /// Some servers of Chat Completions know only the old name of the limit, and ignore the new one.
    repeats_limit: bool,
    refused: Vec<&'static str>,
}

impl Dialect {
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
        let is_named = |key: &&str| is_sent(key) && refusal.contains(key);
        let limit = [OLD_LIMIT, NEW_LIMIT]
            .into_iter()
            .find(is_named)
            .filter(|_| is_sent(OLD_LIMIT) && is_sent(NEW_LIMIT));
        let before = self.refused.len();
        self.refused
            .extend(["stream_options", "cache_control"].into_iter().filter(is_named).chain(limit));
        self.refused.len() > before
    }
}
