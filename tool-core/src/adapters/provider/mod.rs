//! The providers' wire formats: JSON in and JSON out, with no I/O.
#![cfg_attr(
    not(feature = "conversation"),
    expect(dead_code, reason = "only it writes whole requests")
)]

mod anthropic;
mod calls;
mod definitions;
mod dialect;
mod error;
mod format;
pub(super) mod gemini;
mod images;
pub(super) mod json;
mod openai_chat;
mod openai_responses;
mod outgoing;
mod parts;
mod request;
mod turn;
mod usage;
mod wire;

pub use definitions::Definitions;
pub use error::{FormatError, FormatErrorKind};
pub use format::Format;
#[cfg(feature = "conversation")]
pub(crate) use outgoing::{Presentation, TRIMMED_BYTES};
#[cfg(feature = "conversation")]
pub(crate) use request::Request;
pub use request::ToolChoice;
pub use turn::Turn;
pub use usage::Usage;
pub use wire::Stop;
