//! Carries a call's context and whole output past a wrapper that forwards only `call`.

use std::any::type_name;
use std::cell::Cell;

use super::{Context, ToolError, ToolOutput};

tokio::task_local! {
    static OUTER_CALL: OuterCall;
}

struct OuterCall {
    /// The name of its input type. A wrapper has that of the tool inside it.
    input: &'static str,
    cx: Context,
    inner_output: Cell<Option<ToolOutput>>,
}

/// Runs the `call` of a tool that may wrap another. If it returns that one's text unchanged, the
/// data and images come with it.
pub(super) async fn run_outer<Input>(
    call: impl Future<Output = anyhow::Result<String>>,
    cx: &Context,
) -> Result<ToolOutput, ToolError> {
    let outer =
        OuterCall { input: type_name::<Input>(), cx: cx.clone(), inner_output: None.into() };
    let running = async {
        let text = call.await?;
        let whole = OUTER_CALL.with(|outer| outer.inner_output.take());
        Ok(whole.filter(|whole| whole.text() == text).unwrap_or_else(|| text.into()))
    };
    OUTER_CALL.scope(outer, running).await
}

/// The context of the wrapper that passed on this input, if one did.
pub(crate) fn outer_context<Input>() -> Option<Context> {
    let is_wrapper = |outer: &OuterCall| outer.input == type_name::<Input>();
    OUTER_CALL.try_with(|outer| is_wrapper(outer).then(|| outer.cx.clone())).ok()?
}

/// Leaves an output for the wrapper.
pub(crate) fn hand_outwards(output: ToolOutput) {
    OUTER_CALL.with(|outer| outer.inner_output.set(Some(output)));
}
