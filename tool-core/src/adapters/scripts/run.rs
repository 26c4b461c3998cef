//! One call of `run_script`, from the code to the result.

use std::pin::pin;
use std::sync::Arc;

use serde_json::Value;
use tokio::time::timeout;

use super::Limits;
use super::calls::{Calls, callable_tools, is_in_script};
use super::changes::Changes;
use super::failure::{FAILED, Failure};
use super::log::Log;
use super::process::ScriptProcess;
use super::protocol::{Ending, Script};
use super::source::without_fence;
use super::steps::Step;
use crate::adapters::pool::{Charge, Pool};
use crate::tool::wording::clip;
use crate::{Context, DynTool, Principal, Registry, ToolError, ToolOutput};

/// `places` has room for the scripts that may run at a time.
pub(super) async fn run(
    code: &str,
    cx: &Context,
    limits: Limits,
    places: Arc<Pool<Option<Principal>>>,
) -> Result<ToolOutput, ToolError> {
    if is_in_script(cx) {
        let message = "a script cannot start another; put that code in a function";
        return Err(ToolError::new(FAILED, message));
    }
    let (tools, code) = (Registry::running(cx)?, without_fence(code));
    let max_bytes = tools.limits().max_result_bytes;
    // The other half of the result is for the returned value or the error.
    let log = Log::new(max_bytes / 2);
    let script = Script {
        code: code.to_owned(),
        names: callable_tools(tools, cx).map(|tool| tool.name().to_owned()).collect(),
        max_compute_time: limits.max_compute_time,
        max_memory_bytes: limits.max_memory_bytes,
    };
    let mut calls = Calls::new(tools, cx, &limits);
    let ending = async {
        let place = wait_for_place(&places, cx, &limits).await?;
        let process = ScriptProcess::start(script, limits, log.clone(), place);
        run_to_end(process.map_err(Failure::cannot_start)?, &mut calls, cx).await
    };
    match ending.await {
        Ok(returned) => Ok(match output(returned, log.text()) {
            Some(output) => calls.media.attach_to(output),
            None => no_output(calls.count),
        }),
        Err(failure) => {
            // A line may hold a secret that no call has been given yet.
            let quotes_code = !callable_tools(tools, cx).any(DynTool::has_secrets);
            let mut error = error(&failure, code, quotes_code, &calls.changes, log.text());
            error.rewrite(&mut |text| calls.secrets.scrub(text));
            Err(error)
        }
    }
}

async fn wait_for_place(
    places: &Arc<Pool<Option<Principal>>>,
    cx: &Context,
    limits: &Limits,
) -> Result<Charge<Option<Principal>>, Failure> {
    let caller = cx.principal().cloned();
    let place = timeout(limits.max_compute_time, places.wait_for(|| places.try_charge(&caller, 1)));
    cx.unless_cancelled(place).await.ok_or_else(Failure::cancelled)?.map_err(|_elapsed| {
        let cause = "too many others are running; try again later, or call the tools directly";
        Failure::with_code(ToolError::TIMEOUT, cause)
    })
}

async fn run_to_end(mut process: ScriptProcess, calls: &mut Calls, cx: &Context) -> Ending {
    loop {
        match process.step(cx).await {
            Step::Started => {}
            Step::Calls(requests) => {
                let mut results = pin!(calls.run(requests));
                let Some(envelopes) = cx.unless_cancelled(&mut results).await else {
                    // A changing call may run on for long, and the report must wait for it.
                    drop(process);
                    return results.await.and(Err(Failure::cancelled()));
                };
                process.resume(envelopes?);
            }
            Step::Interrupt(failure) => return Err(failure.at(process.interrupt().await)),
            Step::End(ending) => return ending,
        }
    }
}

fn output(returned: Option<String>, log: Option<String>) -> Option<ToolOutput> {
    let text = returned.as_ref().map(|json| serde_json::from_str(json).unwrap_or(json.clone()));
    Some(match (log, text) {
        (None, None) => return None,
        (None, Some(text)) => {
            let data = returned.and_then(|json| serde_json::from_str::<Value>(&json).ok());
            data.into_iter().fold(ToolOutput::new(text), ToolOutput::with_data)
        }
        // Some clients show the model only the data, so a result with a log has none.
        (Some(log), None) => log.into(),
        (Some(log), Some(text)) => format!("{log}\n{text}").into(),
    })
}

/// The count tells the model whether running the script again would repeat anything.
fn no_output(calls: usize) -> ToolOutput {
    let calls = if calls == 1 { "1 call".into() } else { format!("{calls} calls") };
    format!("The script made {calls}, and neither returned nor logged anything. Only a `return` at its top level gives a value.").into()
}

fn error(
    failure: &Failure,
    code: &str,
    quotes_code: bool,
    changes: &Changes,
    log: Option<String>,
) -> ToolError {
    // A missing bracket is noticed only after the last line.
    let quote = |line: usize| (1..).zip(code.lines().map(str::trim)).take(line).last();
    let place = match failure.line.and_then(quote) {
        Some((line, source)) if quotes_code => format!(" at line {line} (`{}`)", clip(source)),
        Some((line, _)) => format!(" at line {line}"),
        None => String::new(),
    };
    let mut parts = vec![format!("the script stopped{place}: {}", failure.cause)];
    parts.extend(log.map(|log| format!("It logged:\n{log}")));
    // This comes last, where a cut in the middle spares it.
    parts.push(changes.report());
    ToolError::new(failure.code.clone(), parts.join("\n"))
}
