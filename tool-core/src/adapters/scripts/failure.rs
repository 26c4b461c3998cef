//! Why a script ended early.

use std::borrow::Cow;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::Limits;
use crate::ToolError;

pub(super) const FAILED: &str = "script_failed";

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub code: Cow<'static, str>,
    pub cause: String,
    pub line: Option<usize>,
}

impl Failure {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::with_code(FAILED, cause)
    }

    pub fn with_code(code: &'static str, cause: impl Into<String>) -> Self {
        Self { code: code.into(), cause: cause.into(), line: None }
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

    pub fn cannot_start(reason: impl Display) -> Self {
        Self::new(format!("the engine cannot start: {reason}; call the tools directly"))
    }
}
