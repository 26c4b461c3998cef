//! The shell tools: commands that the kernel confines and that leave nothing running.
//!
//! `tools` offers the two tools. `launcher` starts a command in the `sandbox`, `process` follows it
//! and gathers its `output`, and `report` and `advice` word the result.

mod advice;
mod agent;
mod credentials;
mod denials;
mod environment;
mod jobs;
mod launcher;
mod lifetime;
mod limits;
mod output;
mod platform;
mod process;
mod proxy;
mod report;
mod run;
mod run_shell_command;
// `seccompiler` is empty on a big-endian processor.
#[cfg_attr(not(all(target_os = "linux", target_endian = "little")), path = "no_sandbox.rs")]
mod sandbox;
mod scratch;
mod script;
mod settings;
mod shell_job;
mod tools;
mod watcher;

pub(crate) use self::platform::Streams;
pub(crate) use self::settings::Settings;
pub use self::settings::ShellMode;
pub(crate) use self::tools::Shell;
