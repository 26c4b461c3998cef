//! The secret arguments of this run's calls, which a result or a provider's error may quote.

use std::cmp::Reverse;

use serde_json::Value;

/// Hiding a shorter one would garble ordinary words, and leave it plain from the gaps.
const SHORTEST: usize = 3;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Notes the values of `arguments` that `redacted` lacks.
    pub fn learn(&mut self, arguments: &Value, redacted: &Value) {
        match arguments {
            _ if arguments == redacted => {}
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| self.learn(field, &redacted[key]));
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, it)| self.learn(it, &redacted[index]));
            }
            Value::String(text) => self.0.extend([text.clone(), text.escape_debug().to_string()]),
            Value::Number(number) => self.0.push(number.to_string()),
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn hide_in(&self, text: &str) -> String {
        let mut secrets: Vec<_> = self.0.iter().filter(|secret| secret.len() >= SHORTEST).collect();
        // One may hold another.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        secrets.into_iter().fold(text.into(), |text, secret| text.replace(secret, "[redacted]"))
    }
}
