//! What runs in a script's own process, and how that process is started.

mod confine;
mod exception;
mod heap;
mod host;
mod interpreter;
mod launch;
mod serve;

pub(super) use launch::command;
