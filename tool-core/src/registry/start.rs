//! Where a tool's type is erased.

use std::task::{self, Poll};

use serde::Deserialize;
use serde_json::Value;

use crate::arguments::Watch;
use crate::tool::Running;
use crate::{Context, ExecutableTool, ToolError, ToolOutput, ToolResult};

pub(super) trait Start: Send + Sync {
    /// Decodes arguments into a future that runs the tool. Nothing runs until it is polled.
    fn start<'a>(
        &'a self,
        json: &str,
        watch: &Watch<'_>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>>;

    /// Decodes without a watch and polls once; `None` if the arguments do not decode.
    ///
    /// It is one step so that the future is polled where its type is known, which is quicker.
    fn run_plain<'a>(
        &'a self,
        _json: &str,
        _cx: &'a Context,
        _result: &mut ToolResult,
        _task: &mut task::Context<'_>,
    ) -> Option<Started<'a>> {
        None
    }
}

/// How far a call came when it was first polled.
pub(super) enum Started<'a> {
    /// The result holds its outcome.
    Done,
    Waiting(Running<'a>),
}

#[inline]
pub(super) fn poll_once<'a>(
    mut running: Running<'a>,
    result: &mut ToolResult,
    task: &mut task::Context<'_>,
) -> Started<'a> {
    let Poll::Ready(outcome) = running.as_mut().poll(task) else {
        return Started::Waiting(running);
    };
    result.set_outcome(outcome);
    Started::Done
}

impl<T: ExecutableTool> Start for T {
    fn start<'a>(
        &'a self,
        json: &str,
        watch: &Watch<'_>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>> {
        Ok(self.call_with(watch.decode(json)?, cx))
    }

    fn run_plain<'a>(
        &'a self,
        json: &str,
        cx: &'a Context,
        result: &mut ToolResult,
        task: &mut task::Context<'_>,
    ) -> Option<Started<'a>> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let input = T::Input::deserialize(&mut parser).ok()?;
        parser.end().ok()?;
        Some(poll_once(self.call_with(input, cx), result, task))
    }
}

pub(super) struct Closure<F>(pub F);

impl<F, R> Start for Closure<F>
where
    F: Fn(Value, Context) -> R + Send + Sync,
    R: Future<Output = Result<ToolOutput, ToolError>> + Send,
{
    fn start<'a>(
        &'a self,
        json: &str,
        watch: &Watch<'_>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>> {
        let arguments = watch.decode(json)?;
        Ok(Box::pin(async move { (self.0)(arguments, cx.clone()).await }))
    }
}
