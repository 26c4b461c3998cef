//! The one generator of valid calls. It gives the same calls on every run.

mod calls;
mod patterns;
mod scalars;

pub(super) use calls::{size, valid_calls};
