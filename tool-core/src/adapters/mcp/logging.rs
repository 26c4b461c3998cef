//! Which log messages a client wants.

use std::sync::Mutex;

use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;

use crate::ToolError;
use crate::adapters::lock::lock;

const NAMES: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// A place in [`NAMES`].
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Level(usize);

impl Level {
    pub(super) const INFO: Self = Self(1);

    pub(super) fn named(name: &Value) -> Option<Self> {
        NAMES.iter().position(|known| name == known).map(Self)
    }

    pub(super) fn of(message: &Value) -> Result<Self, ToolError> {
        Self::named(&message["level"]).ok_or_else(|| {
            let cause = format!("a log message needs a `level`, one of {}", NAMES.join(", "));
            ToolError::new(ToolError::TOOL_ERROR, cause)
        })
    }
}

/// Refuses a request whose `_meta` asks for a level that does not exist.
pub(super) fn check_requested_level(request: &RequestContext<RoleServer>) -> Result<(), ErrorData> {
    match request.meta.get("io.modelcontextprotocol/logLevel") {
        Some(name) if !name.is_null() && Level::named(name).is_none() => Err(bad_level()),
        _ => Ok(()),
    }
}

pub(super) fn bad_level() -> ErrorData {
    ErrorData::invalid_params(format!("the log level must be one of {}", NAMES.join(", ")), None)
}

/// The lowest level that is sent, if any is. A session can change it while its calls run.
pub(super) struct Threshold(Mutex<Option<Level>>);

impl Threshold {
    pub(super) fn new(lowest: Option<Level>) -> Self {
        Self(Mutex::new(lowest))
    }

    pub(super) fn set(&self, lowest: Option<Level>) {
        *lock(&self.0) = lowest;
    }

    pub(super) fn admits(&self, level: Level) -> bool {
        lock(&self.0).is_some_and(|lowest| level >= lowest)
    }
}
