//! File, shell and fetch tools for language models, safe to point at someone's real work.
//!
//! ```
//! let toolbox = tool_std::Toolbox::builder(".").build()?;
//! let mut tools = tool_core::Registry::new();
//! tools.register_all(toolbox.all_tools())?;
//! # Ok::<(), tool_core::anyhow::Error>(())
//! ```
//!
//! The settings are on [`ToolboxBuilder`]. The features `fs`, `shell` and `fetch` are on by
//! default, and `cli` builds the `tool-std` command.
//!
//! # Error codes
//!
//! The file tools give these:
//!
//! | Code | Cause |
//! |---|---|
//! | `invalid_input` | An empty `old_string`; an edit that changes nothing; a malformed patch, pattern or glob; an unknown `encoding`; an offset past the end |
//! | `not_found` | The path does not exist. For an undo, no step is left, or the step only removed what is not covered |
//! | `path_error` | A missing folder for a move; a folder, pipe or device where a file is needed; a loop of links; a path that starts with `~` or `$HOME`, which are not expanded |
//! | `outside_root` | The path, or a link in it, leads out of the roots |
//! | `already_exists` | A move, a patch or an undo would overwrite a file |
//! | `no_match` | The old text, a hunk or an anchor is not in the file, or an envelope's hunks are out of order |
//! | `ambiguous_match` | The text occurs several times, counting matches that overlap |
//! | `not_read` | The agent has not read the file |
//! | `stale_read` | The file has changed since it was read or since the step to undo, or is not at `expected_version`. Or an undo cannot tell which step is meant |
//! | `not_text` | The file is binary, a damaged image or malformed UTF-16, or an edit has non-ASCII text for a file that is not Unicode |
//! | `too_large` | A file or image is over its limit, or a content that an undo needs or would discard has no copy |
//! | `read_error` | The system refused a read, or a step of the history is damaged |
//! | `write_error` | The system refused a change; the file or root is read-only; the path is protected; or the folder is not empty and `recursive` is not set |
//!
//! The shell tools give these:
//!
//! | Code | Cause |
//! |---|---|
//! | `command_failed` | The exit status was not 0, or a signal ended the command |
//! | `timeout` | The command reached its time limit |
//! | `cancelled` | The call was cancelled, or the toolbox was shut down. If a `shell_job` wait is cancelled, the job keeps running |
//! | `not_found`, `path_error`, `outside_root` | `cwd` is not a folder in a root. `not_found` can also mean an unknown job |
//! | `too_many_jobs` | `max_jobs` jobs are already running |
//! | `queue_full` | The job has not read its last 16 inputs |
//! | `too_large` | The command is longer than the system allows |
//! | `invalid_input` | The arguments are wrong, `input` was sent to a job without `tty`, or jobs are turned off |
//! | `tool_error` | The shell could not be started |
//!
//! `fetch_url` gives these:
//!
//! | Code | Cause |
//! |---|---|
//! | `invalid_input` | The URL is not HTTP or HTTPS, or `offset` is past the end |
//! | `blocked_address` | The address is not public, and has not been allowed |
//! | `robots_disallowed` | `robots.txt` forbids the URL |
//! | `redirected` | A `RedirectFilter` refused a redirect |
//! | `http_error` | The status was not 2xx, the connection failed, a gzip body was damaged, or there were too many redirects |
//! | `timeout` | The call took longer than `fetch_timeout` |
//! | `too_large` | The body is over its limit, or an image needs over 256 MiB to decode. Or the HTML has over 500,000 elements or costs too much to convert; `raw` still works then |
//! | `not_text` | The content is a PDF, a damaged image or other binary data, or is compressed with something other than gzip |
//!
//! `dispatch_event` gives `queue_full` if a subscriber's channel is full.

mod events;
mod think;
pub use events::Event;

#[cfg(any(feature = "fetch", feature = "shell"))]
#[cfg_attr(not(feature = "fetch"), allow(dead_code))]
mod address;

#[cfg(feature = "fetch")]
mod fetch;
#[cfg(feature = "fetch")]
pub use fetch::RedirectFilter;

#[cfg(feature = "fs")]
mod fs;

#[cfg(any(feature = "fetch", feature = "fs"))]
mod heavy;
#[cfg(any(feature = "fetch", feature = "fs"))]
mod image;
#[cfg(any(feature = "fetch", feature = "fs"))]
pub use image::fit_images;

#[cfg(any(feature = "fetch", feature = "fs", feature = "shell"))]
mod lock;

#[cfg(feature = "shell")]
mod shell;
#[cfg(feature = "shell")]
pub use shell::ShellMode;

#[cfg(any(feature = "fs", feature = "shell"))]
mod tasks;

mod build_error;
mod builder;
mod result_limit;
mod roots;
mod toolbox;

pub use build_error::{BuildError, BuildErrorKind};
pub use builder::ToolboxBuilder;
pub use toolbox::Toolbox;
