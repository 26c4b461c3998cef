//! Lets a model call a registry's tools from JavaScript, so that only what it needs comes back.
//!
//! ```
//! use tool_core::scripts::RunScript;
//! use tool_core::{Registry, ToolCall, serde_json::json, tool, tools};
//!
//! /// Gives the price of an item.
//! #[tool(read_only)]
//! async fn price(item: &str) -> usize {
//!     item.len()
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> anyhow::Result<()> {
//! let mut tools = Registry::new();
//! tools.register_all(tools![Price, RunScript::new()])?;
//!
//! let code = "return await tools.price({item: 'tea'}) + await tools.price({item: 'milk'})";
//! let result = tools.execute(&ToolCall::from_value("run_script", &json!({"code": code}))).await;
//! assert_eq!(result.text(), "7");
//! # Ok(())
//! # }
//! ```
//!
//! The engine is QuickJS, which is C and runs in the host's process, on a thread for each script.
#![expect(clippy::doc_markdown, reason = "QuickJS is a name")]

mod budget;
mod calls;
mod changes;
mod declarations;
mod failure;
mod guard;
mod interpreter;
mod log;
mod media;
mod run;
mod source;
mod thread;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

pub use declarations::declarations;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::registry::BuiltIn;
use crate::{Context, DynTool, Hints, IntoDynTool, Registry};

/// The tool `run_script`. It calls the tools of whichever registry runs it.
#[derive(Clone, Debug, Default)]
pub struct RunScript {
    limits: Limits,
}

/// The limits of a script. Its output is cut at the registry's limit for results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How long a script may compute. Waiting for its calls does not count. 10 s.
    pub max_compute_time: Duration,
    /// How long its tools may run in all, after which no more start. Approvals do not count. 10 min.
    pub max_tool_time: Duration,
    /// The size of its heap. 64 MiB.
    pub max_memory_bytes: usize,
    /// How many calls it may make. 1,000.
    pub max_calls: usize,
    /// How many scripts run at a time. Another waits for up to `max_compute_time`. 16.
    pub max_parallel_scripts: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_compute_time: Duration::from_secs(10),
            max_tool_time: Duration::from_mins(10),
            max_memory_bytes: 64 << 20,
            max_calls: 1000,
            max_parallel_scripts: 16,
        }
    }
}

impl RunScript {
    /// The error code of a script that threw, or exceeded a limit other than a time limit.
    pub const FAILED: &str = "script_failed";

    /// The tool with the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The limits, to change: `run_script.limits_mut().max_calls = 50`.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    fn description(&self) -> String {
        let Limits { max_compute_time, max_calls, .. } = self.limits;
        format!(
            "Runs JavaScript that calls the other tools. Use it to chain or repeat calls, or to filter large results: only what the script returns or logs with `console.log` comes back.

`await tools.name({{..}})` gives the result's data, or its text where it has none. So a result of type `any` may be a string, even one of JSON; look at it before you rely on its shape. A failed call throws an error with `code`, `message` and sometimes `data`. Under `Promise.all`, read-only calls run side by side and others in order. Integers past 2^53 are BigInts. An image or file in a result is a token such as `[media 1]`; return the token to see it.

There are no modules, files, network or timers. A script may compute for {max_compute_time:?} and make {max_calls} calls."
        )
    }
}

impl IntoDynTool for RunScript {
    fn into_dyn_tool(self) -> DynTool {
        let about_code =
            "The body of an async function, in JavaScript without types. It ends with `return`.";
        let schema = json!({
            "type": "object",
            "properties": {"code": {"type": "string", "description": about_code}},
            "required": ["code"],
            "additionalProperties": false,
        });
        let limits = self.limits;
        let places = limits.max_parallel_scripts.clamp(1, Semaphore::MAX_PERMITS);
        let places = Arc::new(Semaphore::new(places));
        let run = move |arguments: Value, cx: Context| {
            let places = Arc::clone(&places);
            async move {
                run::run(arguments["code"].as_str().unwrap_or_default(), &cx, limits, places).await
            }
        };
        DynTool::from_fn("run_script", self.description(), schema, run)
            .with_title("Run a script")
            // The registry's clock would count the wait for approvals, so a script keeps its own.
            .with_timeout(Duration::MAX)
            .into_built_in(self)
    }
}

impl BuiltIn for RunScript {
    fn shown(&self, tool: &DynTool, tools: &Registry, cx: &Context) -> DynTool {
        let declared =
            declarations(callable_tools(tools, cx).filter(|tool| !tool.defers_loading()));
        let mut description = format!("{}\n\n```ts\n{declared}\n```", tool.description());
        if tools.tools_for(cx).any(DynTool::defers_loading) {
            description.push_str("\nA script can also call each tool that a search finds.");
        }
        // A client that asks by the hints sees no inner calls, so they are those of the riskiest tool.
        let hints = Hints::riskiest(callable_tools(tools, cx).map(DynTool::hints));
        // Calls that are each idempotent need not be so together.
        tool.clone()
            .with_description(description)
            .with_hints(hints.with_idempotent(hints.read_only()))
    }

    fn note_on_found(&self, found: &DynTool) -> Option<String> {
        (!found.is_built_in()).then(|| format!("In a script:\n{}", declarations([found])))
    }
}

/// Whether `tool` is [`RunScript`], under any name.
///
/// Hooks see it as a tool that changes things. An approval hook can allow it without asking, since a
/// script does nothing but make calls, and the hook is asked about each of those.
pub fn is_script(tool: &DynTool) -> bool {
    tool.built_in().is_some_and(|built_in| (built_in as &dyn Any).is::<RunScript>())
}

/// Whether a script made the call that has this context.
///
/// A script ends at a deferred call. So an approval hook that defers other calls should wait for
/// the person's verdict on this one, if it can.
pub fn is_in_script(cx: &Context) -> bool {
    cx.value::<InScript>().is_some()
}

struct InScript;

fn callable_tools<'a>(tools: &'a Registry, cx: &'a Context) -> impl Iterator<Item = &'a DynTool> {
    tools.tools_for(cx).filter(|tool| !tool.is_built_in())
}
