//! Where a tool's type is erased.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::Watch;
use crate::tool::Running;
use crate::{Context, ExecutableTool, ToolError, ToolOutput};

/// Decodes arguments into a future that runs the tool. Nothing runs until it is polled.
pub(super) trait Start: Send + Sync {
    fn start<'a>(
        &'a self,
        json: &str,
        watch: Option<&Watch<'_>>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>>;
}

pub(super) struct Typed<T>(pub T);

impl<T: ExecutableTool> Start for Typed<T> {
    fn start<'a>(
        &'a self,
        json: &str,
        watch: Option<&Watch<'_>>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>> {
        Ok(self.0.call_with(decode(json, watch)?, cx))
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
        watch: Option<&Watch<'_>>,
        cx: &'a Context,
    ) -> serde_json::Result<Running<'a>> {
        let arguments = decode(json, watch)?;
        Ok(Box::pin(async move { (self.0)(arguments, cx.clone()).await }))
    }
}

#[inline]
fn decode<T: DeserializeOwned>(json: &str, watch: Option<&Watch<'_>>) -> serde_json::Result<T> {
    watch.map_or_else(|| serde_json::from_str(json), |watch| watch.decode(json))
}
