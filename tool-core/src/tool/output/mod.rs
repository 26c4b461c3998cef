//! What a successful call returns.

mod finite;
#[cfg(feature = "search")]
mod found;
mod media;
mod parts;
mod rewrite;
mod stored;

pub use media::{Attachment, Image, ResourceLink};
pub use parts::{Content, ToolOutput};
pub(super) use stored::StoredOutput;
