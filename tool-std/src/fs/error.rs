//! The error codes of the file tools, and the wording that several tools share.

use std::fmt::Display;
use std::io;

use tool_core::{__clip_to as clip_to, Context, ToolError};

pub(super) type Result<T, E = ToolError> = std::result::Result<T, E>;

pub(super) const INVALID_INPUT: &str = ToolError::INVALID_INPUT;
pub(super) const NOT_FOUND: &str = "not_found";
pub(super) const PATH_ERROR: &str = "path_error";
pub(super) const ALREADY_EXISTS: &str = "already_exists";
pub(super) const NO_MATCH: &str = "no_match";
pub(super) const AMBIGUOUS_MATCH: &str = "ambiguous_match";
pub(super) const NOT_READ: &str = "not_read";
pub(super) const STALE_READ: &str = "stale_read";
pub(super) const NOT_TEXT: &str = "not_text";
pub(super) const TOO_LARGE: &str = "too_large";
pub(super) const READ_ERROR: &str = "read_error";
pub(super) const WRITE_ERROR: &str = "write_error";

/// Builds an error from a code and a format string.
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        tool_core::ToolError::new($crate::fs::error::$code, format!($($message)+))
    };
}

/// Returns an error made from a code and a format string.
macro_rules! refuse {
    ($($error:tt)+) => {
        return Err($crate::fs::error::error!($($error)+))
    };
}

pub(super) use {error, refuse};

/// Adds a sentence to the message.
pub(super) fn extend(error: ToolError, sentence: &str) -> ToolError {
    ToolError::new(error.code().to_owned(), format!("{} {sentence}", error.message()))
        .with_original(error)
}

pub(super) fn unchanged(error: ToolError) -> ToolError {
    extend(error, "Nothing was changed.")
}

/// Adds the next step to a `not_read` or `stale_read` error.
pub(super) fn advise_read(error: ToolError) -> ToolError {
    if error.code() == NOT_READ {
        extend(error, "Call read_file on it first; any range will do.")
    } else {
        extend(error, "Read it again, then redo the change.")
    }
}

pub(super) fn changed_meanwhile(path: impl Display) -> ToolError {
    advise_read(error!(STALE_READ, "Another program changed `{path}` during this call."))
}

pub(super) fn cancelled() -> ToolError {
    ToolError::new(ToolError::CANCELLED, "The call was stopped. Nothing was changed.")
}

pub(super) fn check_cancelled(cx: &Context) -> Result<()> {
    if cx.is_cancelled() { Err(cancelled()) } else { Ok(()) }
}

pub(super) fn cannot_read(path: impl Display, cause: io::Error) -> ToolError {
    error!(READ_ERROR, "Cannot read `{path}`: {cause}.{}", advice(&cause)).with_original(cause)
}

pub(super) fn cannot_write(path: impl Display, cause: io::Error) -> ToolError {
    if cause.kind() == io::ErrorKind::AlreadyExists {
        return already_exists(path);
    }
    error!(WRITE_ERROR, "Cannot change `{path}`: {cause}.{}", advice(&cause)).with_original(cause)
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            " Ask the user for access to it and its folder."
        }
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            " Free some space and try again."
        }
        io::ErrorKind::FileTooLarge => " Write a smaller file.",
        io::ErrorKind::DirectoryNotEmpty => {
            " Remove what is in it first, or give remove_file `recursive`."
        }
        _ => "",
    }
}

pub(super) fn already_exists(path: impl Display) -> ToolError {
    error!(
        ALREADY_EXISTS,
        "`{path}` already exists. Choose another name, change that file, or remove it first."
    )
}

pub(super) fn is_folder(path: impl Display) -> ToolError {
    error!(PATH_ERROR, "`{path}` is a directory. Name a file; list_directory shows what is in it.")
}

pub(super) fn is_special(path: impl Display) -> ToolError {
    error!(PATH_ERROR, "`{path}` is a pipe, socket or device. Name a regular file.")
}

pub(super) fn too_large(path: impl Display, limit: usize) -> ToolError {
    error!(
        TOO_LARGE,
        "`{path}` is or would be over {limit} bytes, the limit for a change. Use a shell command for it."
    )
}

/// The start of a value that a model sent, short enough to quote.
pub(super) fn excerpt(text: &str) -> String {
    clip_to(text, 80, "…").into_owned()
}

/// The first few of `paths` in backticks, and how many more there are.
pub(super) fn quoted(paths: impl IntoIterator<Item = impl Display>) -> String {
    list(paths.into_iter().map(|path| format!("`{path}`")), ", ")
}

/// The first few of `items`, and how many more there are.
pub(super) fn list(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let first = items.by_ref().take(5).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
