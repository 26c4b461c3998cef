//! The portable form to each provider's dialect.
//!
//! A strict dialect may admit more than the tool takes, since arguments are checked on arrival.
//! It must never admit less: where it would, lowering fails with the reason.

mod anthropic;
mod gemini;
mod lower;
mod openai;

pub(super) use anthropic::{AnthropicBudget, anthropic};
pub(super) use gemini::gemini;
pub(super) use openai::openai;
