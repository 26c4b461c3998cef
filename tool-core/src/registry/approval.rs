//! The host's say in whether a call runs.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::{Context, DynTool, Hints, arguments};

pub(super) type ApprovalHook =
    Arc<dyn Fn(PendingCall) -> Pin<Box<dyn Future<Output = Approval> + Send>> + Send + Sync>;

/// A call that has valid arguments and has not run, as approval hooks and middleware see it.
#[derive(Clone, Debug)]
pub struct PendingCall {
    tool: DynTool,
    arguments: Arc<Arguments>,
    pub(super) context: Context,
}

#[derive(Debug)]
struct Arguments {
    json: String,
    /// Many hooks decide by the name or the hints alone.
    parsed: OnceLock<Value>,
}

impl PendingCall {
    pub(super) fn new(tool: &DynTool, json: &str, context: &Context) -> Self {
        let arguments = Arc::new(Arguments { json: json.into(), parsed: OnceLock::new() });
        Self { tool: tool.clone(), arguments, context: context.clone() }
    }

    pub(super) fn json(&self) -> &str {
        &self.arguments.json
    }

    /// The tool that the call names.
    pub fn tool(&self) -> &DynTool {
        &self.tool
    }

    /// The name of the tool.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// What the tool does to the world.
    pub fn hints(&self) -> Hints {
        self.tool.hints()
    }

    /// The arguments as the tool will get them: repaired, and with real keys in place of aliases.
    pub fn arguments(&self) -> &Value {
        self.arguments.parsed.get_or_init(|| arguments::parse_checked(self.json()))
    }

    /// The context that the tool will get.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

/// The answer of an approval hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// Run the call.
    Allow,
    /// Do not run it. The model reads this reason, under the code `denied`.
    Deny(String),
    /// Leave the verdict for later. A [`Batch`](crate::Batch) stops before the call. Where nothing
    /// can pause, the context's [asker](Context::with_asker) puts the call to the person, as an MCP
    /// server does. Without one, the call fails with the code `deferred` and does not run.
    Defer,
}
