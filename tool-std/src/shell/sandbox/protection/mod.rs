//! Keeps commands from leaving anything at a [protected path](crate::roots::protected).
//!
//! What exists when a command starts is mounted read-only. No mount can cover what does not exist
//! yet, so the roots are also compared with their earlier state, and a change is taken back.

mod check;
mod disk;
mod draft;
mod git_config;
mod scan;
mod set_aside;

pub(super) use self::check::{Mounted, Protection};
