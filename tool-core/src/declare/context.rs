//! The `#[context]` parameters of a function.

use std::any::{Any, type_name};

use crate::{Context, ToolError};

/// All bounds on such a parameter go through this trait, so that a bad type gives one error.
#[diagnostic::on_unimplemented(
    message = "a context cannot hold a `{Self}`",
    label = "needs a size, `Send` and `Sync`",
    note = "take the type that the host gives to `Context::with_value`, such as `&User` or `&Arc<dyn Trait>`"
)]
pub trait FromContext {
    /// The context itself, or the host's value of this type.
    fn optional(cx: &Context) -> Option<&Self>;

    fn required(cx: &Context) -> Result<&Self, ToolError>;
}

#[diagnostic::do_not_recommend]
impl<T: Any + Send + Sync> FromContext for T {
    fn optional(cx: &Context) -> Option<&T> {
        (cx as &dyn Any).downcast_ref().or_else(|| cx.value())
    }

    fn required(cx: &Context) -> Result<&T, ToolError> {
        T::optional(cx).ok_or_else(|| missing(type_name::<T>()))
    }
}

fn missing(type_name: &str) -> ToolError {
    tracing::error!(
        "a tool takes a `{type_name}` from the context; attach one with `Context::with_value`"
    );
    let message = format!(
        "the tool did not run, because the host attached no `{type_name}` to the call's context. Only the host can fix that, with `Context::with_value`; tell the user"
    );
    ToolError::new(ToolError::MISSING_CONTEXT, message)
}
