//! The secret arguments of this run's calls, which a result or a provider's error may quote.

use serde_json::Value;
use tool_core::Secrets;

/// Adds the values of `arguments` that `redacted` lacks.
pub fn learn(secrets: &mut Secrets, arguments: &Value, redacted: &Value) {
    match arguments {
        _ if arguments == redacted => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| learn(secrets, field, &redacted[key]));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, it)| learn(secrets, it, &redacted[index]));
        }
        Value::String(text) => secrets.0.push(text.clone()),
        Value::Number(number) => secrets.0.push(number.to_string()),
        Value::Null | Value::Bool(_) => {}
    }
}
