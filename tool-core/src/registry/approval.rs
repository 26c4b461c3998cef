//! The host's say in whether a call runs.

use std::pin::Pin;
use std::sync::Arc;

use serde_json::Value;

use super::supervise::{cancellation, unless_cancelled};
use crate::{Context, DynTool, Hints, ToolError};

pub(super) type ApprovalHook =
    Arc<dyn Fn(PendingCall) -> Pin<Box<dyn Future<Output = Approval> + Send>> + Send + Sync>;

/// A call that has valid arguments and waits for an approval hook.
#[derive(Clone, Debug)]
pub struct PendingCall {
    tool: DynTool,
    arguments: Value,
    context: Context,
}

impl PendingCall {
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
        &self.arguments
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
}

/// Asks each hook in turn. The first refusal, or a cancellation, ends the call.
pub(super) async fn approve(
    hooks: &[ApprovalHook],
    tool: &DynTool,
    arguments: Value,
    cx: &Context,
) -> Result<(), ToolError> {
    let pending = PendingCall { tool: tool.clone(), arguments, context: cx.clone() };
    for hook in hooks {
        let answer =
            unless_cancelled(cx, hook(pending.clone())).await.inspect_err(|_| cx.cancel())?;
        if let Approval::Deny(reason) = answer {
            return Err(ToolError::new(ToolError::DENIED, reason));
        }
    }
    if cx.is_cancelled() { Err(cancellation()) } else { Ok(()) }
}
