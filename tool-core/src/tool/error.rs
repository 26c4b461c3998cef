//! A failed call, as a model reads it.

use std::borrow::Cow;
use std::convert::Infallible;
use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::{fmt, io, iter};

use serde_json::Value;

use super::credentials::mask_credentials;
use super::json::rewrite_strings;
use super::wording::clip;

/// A failure with a stable code and a message that tells a model how to recover.
///
/// It displays as `code: message`, and keeps its code on a trip through [`anyhow::Error`], as the
/// error or as a context.
///
/// Made from another error, it has only that error's outermost message, with the credentials in
/// URLs masked, and the kind of an I/O error beneath it. A registry logs the causes.
///
/// ```
/// use tool_core::{ToolError, anyhow};
///
/// let error = anyhow::Error::from(ToolError::new("sold_out", "try another date"));
/// let error = ToolError::from(error.context("booking seat 4"));
/// assert_eq!(error.to_string(), "sold_out: booking seat 4: try another date");
/// ```
#[derive(Clone)]
pub struct ToolError(Box<Parts>);

#[derive(Clone)]
struct Parts {
    code: Cow<'static, str>,
    message: String,
    data: Option<Value>,
    /// The message with the causes that it leaves out, if there are any.
    with_causes: Option<String>,
    /// `code: message`, once someone has asked for it.
    text: OnceLock<String>,
    original: Option<Arc<anyhow::Error>>,
}

impl ToolError {
    /// No tool has the name that was called.
    pub const UNKNOWN_TOOL: &str = "unknown_tool";
    /// The arguments were refused, and the tool did not run.
    pub const INVALID_INPUT: &str = "invalid_input";
    /// The call ran out of time.
    pub const TIMEOUT: &str = "timeout";
    /// The host cancelled the call.
    pub const CANCELLED: &str = "cancelled";
    /// An approval hook refused the call.
    pub const DENIED: &str = "denied";
    /// The call needs an approval that could not be had here, so it did not run.
    pub const DEFERRED: &str = "deferred";
    /// The tool asked the person something, and got no usable answer.
    pub const DECLINED: &str = "declined";
    /// The tool has a question, and the host has no way to reach the person.
    pub const CANNOT_ASK: &str = "cannot_ask";
    /// The call did not run, because an earlier changing call of its turn did not succeed.
    pub const SKIPPED: &str = "skipped";
    /// The call was interrupted while it was under way, and may have had its effect.
    pub const UNKNOWN_OUTCOME: &str = "unknown_outcome";
    /// The tool takes a value from the context that the host did not attach, so it did not run.
    pub const MISSING_CONTEXT: &str = "missing_context";
    /// The tool or a hook panicked.
    pub const PANIC: &str = "panic";
    /// The tool failed with an error that has no code of its own.
    pub const TOOL_ERROR: &str = "tool_error";

    /// An error with a code of your choice, by convention in `snake_case`.
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            code: code.into(),
            message: message.into(),
            data: None,
            with_causes: None,
            text: OnceLock::new(),
            original: None,
        }))
    }

    /// Keeps `original` for the host, and for the log. The model does not see it.
    #[must_use]
    pub fn with_original(mut self, original: impl Into<anyhow::Error>) -> Self {
        let original = original.into();
        let (message, cause) = (self.message().to_owned(), format!("{original:#}"));
        self.0.original = Some(Arc::new(original));
        self.with_causes(
            (!message.contains(&cause)).then(|| format!("{message}: {cause}")).as_deref(),
        )
    }

    /// Adds facts for a program to act on, such as an exit code or a time to wait. The providers'
    /// formats send only the message, so it has to tell the model what it needs to know.
    #[must_use]
    pub fn with_data(mut self, data: Value) -> Self {
        self.0.data = Some(data);
        self
    }

    /// What [`with_data`](Self::with_data) added.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    /// The code, such as `invalid_input`.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The message that the model reads.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The error that the tool returned, for the host to log or downcast.
    pub fn original(&self) -> Option<&anyhow::Error> {
        self.0.original.as_deref()
    }

    /// Keeps `text`, which is the message with its causes, for the log.
    pub(crate) fn with_causes(mut self, text: Option<&str>) -> Self {
        self.0.with_causes = text.map(mask_credentials).filter(|text| text != self.message());
        self
    }

    pub(crate) fn causes(&self) -> Option<&str> {
        self.0.with_causes.as_deref()
    }

    pub(crate) fn data_mut(&mut self) -> &mut Option<Value> {
        &mut self.0.data
    }

    /// The error of a changing call that comes after a call of `name` that ended with `code`.
    pub(crate) fn skipped_after(name: &str, code: &str) -> Self {
        let (name, code) = (clip(name), clip(code));
        let message = format!(
            "the call did not run, because the earlier call of `{name}` did not succeed ({code}); make it again if it is still right"
        );
        Self::new(Self::SKIPPED, message)
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Self::CANCELLED, "the call was cancelled")
    }

    pub(crate) fn set_message(&mut self, message: String) {
        self.0.message = message;
        self.0.text.take();
    }

    pub(crate) fn rewrite(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        self.set_message(rewrite(self.message()));
        self.0.with_causes = self.causes().map(&mut *rewrite);
        if let Some(data) = &mut self.0.data {
            rewrite_strings(data, rewrite);
        }
    }

    pub(crate) fn text(&self) -> &str {
        self.0.text.get_or_init(|| self.to_string())
    }

    fn from_chain(error: &(dyn Error + 'static), context: Option<&Self>) -> Self {
        Self::from_causes(None, Some(error), context)
    }

    /// The error whose message is `outer`, if that is not in the chain that starts at `first`. The
    /// outermost `ToolError` in the chain lends its code, and adds its message.
    ///
    /// `context` is one that anyhow may hold as a context, which the chain shows only as text.
    pub(crate) fn from_causes(
        outer: Option<&str>,
        first: Option<&(dyn Error + 'static)>,
        context: Option<&Self>,
    ) -> Self {
        let mut message = outer.map(mask_credentials).unwrap_or_default();
        let (mut whole, mut outermost) = (message.clone(), None);
        for cause in iter::successors(first, |&error| error.source()) {
            let text = cause.to_string();
            let coded =
                Self::inside(cause).or(context.filter(|context| context.to_string() == text));
            let text =
                mask_credentials(coded.map_or(&text, |it| it.causes().unwrap_or(it.message())));
            let io_kind = cause.downcast_ref().map(io::Error::kind);
            match (coded, io_kind) {
                _ if outermost.is_some() => {}
                (Some(coded), _) => append(&mut message, coded.message()),
                _ if message.is_empty() => message.clone_from(&text),
                (_, Some(kind)) if kind != io::ErrorKind::Other && !message.ends_with(&text) => {
                    append(&mut message, &kind.to_string());
                }
                _ => {}
            }
            outermost = outermost.or(coded);
            append(&mut whole, &text);
        }
        let mut worded = outermost.cloned().unwrap_or_else(|| Self::new(Self::TOOL_ERROR, ""));
        worded.set_message(message);
        worded.with_causes(Some(&whole))
    }

    /// An `io::Error` leaves the error that it wraps out of its chain.
    fn inside<'a>(cause: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        cause
            .downcast_ref()
            .or_else(|| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref())
    }
}

/// Adds a cause to a message. Many errors already print theirs.
fn append(message: &mut String, cause: &str) {
    if !message.ends_with(cause) {
        message.extend([if message.is_empty() { "" } else { ": " }, cause]);
    }
}

/// Leaves out the causes and the original, where a secret may be that no hook can redact.
impl fmt::Debug for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolError")
            .field("code", &self.code())
            .field("message", &self.message())
            .field("data", &self.data())
            .finish_non_exhaustive()
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.code, self.0.message)
    }
}

impl Error for ToolError {}

/// Compares the code, the message and the data.
impl PartialEq for ToolError {
    fn eq(&self, other: &Self) -> bool {
        (self.code(), self.message(), self.data()) == (other.code(), other.message(), other.data())
    }
}

impl Eq for ToolError {}

impl From<anyhow::Error> for ToolError {
    fn from(error: anyhow::Error) -> Self {
        let mut worded = Self::from_chain(error.as_ref(), error.downcast_ref());
        worded.0.original.get_or_insert_with(|| Arc::new(error));
        worded
    }
}

impl From<Box<dyn Error + Send + Sync>> for ToolError {
    fn from(error: Box<dyn Error + Send + Sync>) -> Self {
        let mut worded = Self::from_chain(&*error, None);
        worded.0.original.get_or_insert_with(|| Arc::new(anyhow::Error::from_boxed(error)));
        worded
    }
}

impl From<Box<dyn Error + Send>> for ToolError {
    fn from(error: Box<dyn Error + Send>) -> Self {
        Self::from_chain(&*error, None)
    }
}

impl From<Box<dyn Error>> for ToolError {
    fn from(error: Box<dyn Error>) -> Self {
        Self::from_chain(&*error, None)
    }
}

impl From<io::Error> for ToolError {
    fn from(error: io::Error) -> Self {
        anyhow::Error::new(error).into()
    }
}

impl From<serde_json::Error> for ToolError {
    fn from(error: serde_json::Error) -> Self {
        anyhow::Error::new(error).into()
    }
}

impl From<String> for ToolError {
    fn from(message: String) -> Self {
        message.as_str().into()
    }
}

impl From<&str> for ToolError {
    fn from(message: &str) -> Self {
        Self::new(Self::TOOL_ERROR, mask_credentials(message))
    }
}

impl From<Cow<'_, str>> for ToolError {
    fn from(message: Cow<'_, str>) -> Self {
        message.as_ref().into()
    }
}

impl From<Infallible> for ToolError {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
