//! The tool `run_script`, as a model and a host see it.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::calls::callable_tools;
use super::declarations::declarations;
use super::{Limits, failure, run};
use crate::adapters::pool::Pool;
use crate::registry::MetaTool;
use crate::{Context, DynTool, Hints, IntoDynTool, Registry};

/// The tool `run_script`. It calls the tools of whichever registry runs it.
#[derive(Clone, Debug, Default)]
pub struct RunScript {
    limits: Limits,
}

impl RunScript {
    /// The error code of a script that threw, or exceeded a limit other than a time limit.
    pub const FAILED: &str = failure::FAILED;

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
        let places = Pool::new(limits.max_parallel_scripts);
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
            .into_meta_tool(self)
    }
}

impl MetaTool for RunScript {
    fn shown(&self, tool: &DynTool, tools: &Registry, cx: &Context) -> Option<DynTool> {
        let declared =
            declarations(callable_tools(tools, cx).filter(|tool| !tools.is_on_demand(tool)));
        let mut description = format!("{}\n\n```ts\n{declared}\n```", tool.description());
        if !tools.loaders_for(cx).is_empty() {
            description.push_str("\nA script can also call each tool that a search finds.");
        }
        // A client that asks by the hints sees no inner calls, so they are those of the riskiest tool.
        let hints = Hints::riskiest(callable_tools(tools, cx).map(DynTool::hints));
        // Calls that are each idempotent need not be so together.
        let hints = hints.with_idempotent(hints.read_only());
        Some(tool.clone().with_description(description).with_hints(hints))
    }

    fn note_on_loaded(&self, loaded: &DynTool) -> Option<String> {
        loaded.meta_tool().is_none().then(|| format!("In a script:\n{}", declarations([loaded])))
    }
}

/// Whether `tool` is [`RunScript`], under any name.
///
/// Hooks see it as a tool that changes things. An approval hook can allow it without asking, since a
/// script does nothing but make calls, and the hook is asked about each of those.
pub fn is_script(tool: &DynTool) -> bool {
    tool.meta_tool().is_some_and(|meta| (meta as &dyn Any).is::<RunScript>())
}
