//! Why a script ended early.

use rquickjs::{Coerced, Value};

use super::Limits;
use crate::ToolError;

pub(super) const FAILED: &str = "script_failed";

/// What stack traces call the model's code.
pub(super) const SOURCE_NAME: &str = "<script>";

pub(super) struct Failure {
    pub code: &'static str,
    pub cause: String,
    pub line: Option<usize>,
}

impl Failure {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::with_code(FAILED, cause)
    }

    pub fn with_code(code: &'static str, cause: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), line: None }
    }

    pub fn at(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    pub fn cancelled() -> Self {
        Self::with_code(ToolError::CANCELLED, "it was cancelled")
    }

    pub fn out_of_memory(limits: &Limits) -> Self {
        let most = limits.max_memory_bytes;
        Self::new(format!("it passed its limit of {most} bytes of memory; keep less at a time"))
    }

    /// Words an exception that the script did not catch.
    pub fn thrown(exception: &Value<'_>, limits: &Limits) -> Self {
        let field = |key: &str| exception.as_object()?.get::<_, Value<'_>>(key).ok();
        let text = |key: &str| field(key)?.as_string()?.to_string_lossy().ok();
        let line = text("stack").as_deref().and_then(line_in);
        let [name, message] = ["name", "message"].map(|key| text(key).unwrap_or_default());
        let failure = if let (Some(tool), Some(code)) = (text("tool"), text("code")) {
            // A host can tell a denial by its code, also one inside a script.
            let own_code = if code == ToolError::DENIED { ToolError::DENIED } else { FAILED };
            Self::with_code(own_code, format!("`{tool}` failed with {code}: {message}"))
        } else if exception.is_null() || (name == "InternalError" && is_about_memory(&message)) {
            // QuickJS throws `null` when it has no room even for an error.
            Self::out_of_memory(limits)
        } else if name == "ReferenceError" && message.ends_with("is not defined") {
            let advice = r#"a script has only standard JavaScript, `console`, and each tool as `tools["its-name"]`"#;
            Self::new(format!("{name}: {message}; {advice}"))
        } else if exception.is_error() {
            Self::new(format!("{name}: {message}"))
        } else {
            Self::new(format!("it threw {}", show(exception).unwrap_or_else(|| "a value".into())))
        };
        failure.at(line)
    }
}

/// The last two are what remains where there is no room for the message.
fn is_about_memory(message: &str) -> bool {
    message.starts_with("out of memory") || message == "Invalid error message" || message.is_empty()
}

fn show(value: &Value<'_>) -> Option<String> {
    match value.ctx().json_stringify(value.clone()) {
        Ok(Some(json)) => json.to_string_lossy().ok(),
        _ => value.get::<Coerced<String>>().ok().map(|text| text.0),
    }
}

/// The innermost line of the model's code in a stack trace.
pub(super) fn line_in(stack: &str) -> Option<usize> {
    stack.split_once(SOURCE_NAME)?.1.split(':').nth(1)?.parse().ok()
}
