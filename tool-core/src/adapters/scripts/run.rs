//! One call of `run_script`, from the code to the result.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::timeout;

use super::Limits;
use super::calls::{Calls, callable_tools, is_in_script};
use super::changes::Changes;
use super::failure::{FAILED, Failure};
use super::interpreter::{Ending, Script};
use super::log::Log;
use super::source::without_fence;
use super::thread::{ScriptThread, Step};
use crate::adapters::pool::Pool;
use crate::tool::wording::clip;
use crate::{Context, Principal, Registry, ToolError, ToolOutput};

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
        limits,
        log: log.clone(),
        stop: Context::new(),
    };
    let mut calls = Calls::new(tools, cx, &limits);
    match run_to_end(script, &mut calls, cx, places).await {
        Ok(returned) => Ok(match output(returned, log.text()) {
            Some(output) => calls.media.attach_to(output),
            None => no_output(calls.count),
        }),
        Err(failure) => Err(error(&failure, code, &calls.changes, log.text())),
    }
}

async fn run_to_end(
    script: Script,
    calls: &mut Calls,
    cx: &Context,
    places: Arc<Pool<Option<Principal>>>,
) -> Ending {
    let caller = cx.principal().cloned();
    let place = places.wait_for(|| places.try_charge(&caller, 1));
    let place = timeout(script.limits.max_compute_time, place);
    let Ok(place) = cx.unless_cancelled(place).await.ok_or_else(Failure::cancelled)? else {
        let cause = "too many others are running; try again later, or call the tools directly";
        return Err(Failure::with_code(ToolError::TIMEOUT, cause));
    };
    let mut thread = ScriptThread::start(script, place)?;
    loop {
        match thread.step(cx).await {
            Step::Calls(requests) => thread.resume(calls.run(requests).await?),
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

fn error(failure: &Failure, code: &str, changes: &Changes, log: Option<String>) -> ToolError {
    // A missing bracket is noticed only after the last line.
    let quote = |line: usize| (1..).zip(code.lines().map(str::trim)).take(line).last();
    let place = match failure.line.and_then(quote) {
        Some((line, source)) => format!(" at line {line} (`{}`)", clip(source)),
        None => String::new(),
    };
    let mut parts = vec![format!("the script stopped{place}: {}", failure.cause)];
    parts.extend(log.map(|log| format!("It logged:\n{log}")));
    // This comes last, where a cut in the middle spares it.
    parts.push(changes.report());
    ToolError::new(failure.code, parts.join("\n"))
}
