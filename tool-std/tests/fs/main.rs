//! The file tools, through a registry, on real files.

#![cfg(all(feature = "fs", unix))]

#[cfg(feature = "shell")]
mod commands;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod crashes;
mod definitions;
mod edit;
mod envelope;
mod faults;
mod git;
mod journal;
mod matching;
#[cfg(all(feature = "shell", target_os = "linux"))]
mod model;
mod moves;
mod patch;
#[cfg(feature = "cli")]
mod processes;
mod properties;
mod read;
mod reads_before_writes;
mod results;
mod root;
mod roots;
mod search;
#[path = "../support/skip.rs"]
mod skip;
mod state;
mod support;
mod turns;
mod undo;
#[cfg(all(feature = "shell", target_os = "linux"))]
#[path = "../support/user.rs"]
mod user;
mod variants;
mod walk;
mod write;
