//! The calls of one turn: their order, their pauses and their stored form.

mod error;
mod run;
mod side_by_side;
mod state;
mod stored;

pub use error::{BatchError, BatchErrorKind, NotDeferred};
pub use state::{Batch, Skip};
#[cfg(feature = "conversation")]
pub(crate) use stored::{Owner, Version};
