//! From whatever a function returns to an output or an error.
//!
//! A macro sees only how a type is spelt, so the compiler chooses here. Each probe has a method
//! for the types that it serves and dereferences to the next probe for the rest. The last one
//! takes every type and states its bound on the method, where a failure has our own words.

use std::convert::Infallible;
use std::error::Error;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::of::Of;
use super::peer_types::PeerResult;
use crate::{Attachment, Image, ResourceLink, ToolError, ToolOutput, ToolResult};

macro_rules! probes {
    ($first:ident $(=> $rest:ident)*) => {
        impl<T> $first<T> {
            pub const TYPE: Self = Self(PhantomData);

            pub fn value(_: &T) -> Self {
                Self::TYPE
            }
        }
        probes!(@chain $first $($rest)*);
    };
    (@chain $last:ident) => {
        pub struct $last<T>(Of<T>);
    };
    (@chain $probe:ident $next:ident $($rest:ident)*) => {
        pub struct $probe<T>(Of<T>);

        impl<T> Deref for $probe<T> {
            type Target = $next<T>;

            fn deref(&self) -> &$next<T> {
                &$next(PhantomData)
            }
        }
        probes!(@chain $next $($rest)*);
    };
}

probes!(ShapeOf => NoResult);

impl<T, E> ShapeOf<Result<T, E>> {
    pub fn split(&self, returned: Result<T, E>) -> Result<T, E> {
        returned
    }

    pub fn success(&self) -> SchemaOf<T> {
        SchemaOf::TYPE
    }
}

impl<T> NoResult<T> {
    pub fn split(&self, returned: T) -> Result<T, Infallible> {
        Ok(returned)
    }

    pub fn success(&self) -> SchemaOf<T> {
        SchemaOf::TYPE
    }
}

probes!(SchemaOf => DerivedSchema => NoSchema);

/// A type that makes its own output is not serialized, so its schema would promise the wrong data.
impl<T: Into<ToolOutput>> SchemaOf<T> {
    pub fn schema(&self, _: &mut SchemaGenerator) -> Option<Schema> {
        None
    }
}

impl<T: JsonSchema> DerivedSchema<T> {
    pub fn schema(&self, generator: &mut SchemaGenerator) -> Option<Schema> {
        PeerResult::of::<T>().is_none().then(|| generator.subschema_for::<T>())
    }
}

impl<T> NoSchema<T> {
    pub fn schema(&self, _: &mut SchemaGenerator) -> Option<Schema> {
        None
    }
}

probes!(OutputOf => Delegated => RmcpJson => HiddenResult => LooseContent => Serialized => LoneError => Unawaited => Uncollected => Unserializable);

impl<T: Into<ToolOutput>> OutputOf<T> {
    pub fn convert(&self, value: T) -> Result<ToolOutput, ToolError> {
        Ok(value.into())
    }
}

impl Delegated<ToolResult> {
    pub fn convert(&self, result: ToolResult) -> Result<ToolOutput, ToolError> {
        result.into_outcome()
    }
}

#[cfg(feature = "rmcp-3")]
impl<T: Serialize> RmcpJson<rmcp::Json<T>> {
    pub fn convert(&self, value: rmcp::Json<T>) -> Result<ToolOutput, ToolError> {
        ToolOutput::json(&value.0)
    }
}

impl<T: Serialize> Serialized<T> {
    #[inline]
    pub fn convert(&self, value: T) -> Result<ToolOutput, ToolError> {
        match PeerResult::of::<T>() {
            Some(kind) => kind.read(&value),
            None => ToolOutput::json(&value),
        }
    }
}

/// A `Result` is `Serialize`, so one in these places would let an `Err` pass as a success.
pub trait HoldsResult {}

impl<T, E> HoldsResult for Result<T, E> {}
impl HoldsResult for ToolResult {}
impl<T: HoldsResult> HoldsResult for Option<T> {}
impl<T: HoldsResult> HoldsResult for Box<T> {}
impl<T: HoldsResult> HoldsResult for Arc<T> {}
impl<T: HoldsResult> HoldsResult for &T {}

/// A piece of an output, alone or in a container. Deriving `Serialize` is no way to return one.
pub trait HoldsContent {}

impl HoldsContent for Image {}
impl HoldsContent for Attachment {}
impl HoldsContent for ResourceLink {}
impl HoldsContent for ToolOutput {}
impl<T: HoldsContent> HoldsContent for Vec<T> {}
impl<T: HoldsContent> HoldsContent for Option<T> {}
impl<T: HoldsContent, const N: usize> HoldsContent for [T; N] {}
impl<A, T: HoldsContent> HoldsContent for (A, T) {}

// Each of these probes catches a kind of mistake, and refuses it through a trait that nothing has.

#[diagnostic::on_unimplemented(
    message = "an `Err` inside `{Self}` would pass as a success",
    label = "return one `Result`, outermost; `transpose` or `?` gets it there"
)]
pub trait OutermostResult {}

impl<T: HoldsResult> HiddenResult<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: OutermostResult,
    {
        Ok(ToolOutput::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool returns one output, and not a `{Self}`",
    label = "return a `ToolOutput`",
    note = "start from `ToolOutput::new(text)`, and add each piece with `with_image`, `with_text`, `with_attachment` or `with_link`"
)]
pub trait OneOutput {}

impl<T: HoldsContent> LooseContent<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: OneOutput,
    {
        Ok(ToolOutput::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool returns a `{Self}` as the `Err` of a `Result`",
    label = "write `Result<(), {Self}>`, and return `Err(..)`"
)]
pub trait Success {}

impl<T: Into<ToolError>> LoneError<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: Success,
    {
        Ok(ToolOutput::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool returns its result, and not a future",
    label = "make the function an `async fn` that returns the future's output, and `.await` it inside"
)]
pub trait Awaited {}

impl<T: Future> Unawaited<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: Awaited,
    {
        Ok(ToolOutput::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "a call has one result, so a tool cannot return an iterator",
    label = "collect it into a `Vec`, or return a `Page` from `paging.slice(..)`"
)]
pub trait Collected {}

impl<T: Iterator> Uncollected<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: Collected,
    {
        Ok(ToolOutput::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return a `{Self}`",
    label = "needs `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to a type of your own, or return a `String` or a `ToolOutput`",
    note = "in place of a wrapper such as rmcp's `Json<T>`, return the `T`"
)]
pub trait Returnable {}

impl<T> Unserializable<T> {
    pub fn convert(&self, _: T) -> Result<ToolOutput, ToolError>
    where
        T: Returnable,
    {
        Ok(ToolOutput::default())
    }
}

probes!(ErrorOf => KeptError => WordedError);

impl<E: Into<ToolError>> ErrorOf<E> {
    pub fn convert(&self, error: E) -> Result<ToolOutput, ToolError> {
        Err(error.into())
    }
}

impl<E: Error + Send + Sync + 'static> KeptError<E> {
    pub fn convert(&self, error: E) -> Result<ToolOutput, ToolError> {
        Err(anyhow::Error::new(error).into())
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an error that a tool can return",
    label = "the error of this `Result`",
    note = "implement `std::error::Error` for it, or `From<{Self}> for ToolError` to give it codes",
    note = "a `String`, an `anyhow::Error` and a `ToolError` work as they are"
)]
pub trait Failure {
    fn into_error(self) -> ToolError;
}

#[diagnostic::do_not_recommend]
impl<E: Error> Failure for E {
    fn into_error(self) -> ToolError {
        ToolError::from_causes(Some(&self.to_string()), self.source(), None)
    }
}

impl<E> WordedError<E> {
    pub fn convert(&self, error: E) -> Result<ToolOutput, ToolError>
    where
        E: Failure,
    {
        Err(error.into_error())
    }
}
