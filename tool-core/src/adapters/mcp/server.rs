//! The server's settings, its tools and its shutdown.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::budget::{Budget, BudgetInUse};
use super::call::for_clients;
use super::state::StateKey;
use crate::{Context, Registry};

pub(super) type AttachValue = Arc<dyn Fn(Context) -> Context + Send + Sync>;

/// An MCP server for the tools of a registry. Clones share the tools, and shut down together.
///
/// Each call goes through the registry, with its repairs, limits and hooks. Calls run side by side,
/// as the client sends them.
///
/// # Requests
///
/// - The list of tools is one page, so a `cursor` that is not empty gets error -32602. So do an
///   unknown log level and an unknown tool. A tool's examples are in its description.
/// - The registry repairs or refuses `arguments` that are not an object. Of a repeated key, the
///   last value is used. Gemini CLI's `wait_for_previous` is dropped, unless the tool declares it.
/// - A client can also cancel a call by ending its session or closing a stateless stream. A tool
///   that makes changes may then run until its time limit.
/// - A message is refused if it is over 1 MiB larger than the registry's limit for arguments, is
///   nested more than 127 levels deep, or has over 50,000 values outside the arguments.
/// - Over HTTP, an `initialize` may have 256 KiB, and a client has 30 s to send a body, plus 1 s
///   for each 32 KiB.
///
/// # Results
///
/// - An attachment is an `audio` block for `audio/*`, and otherwise an embedded resource.
/// - A string or `()` is sent only as text. So is any data of a tool whose `_meta` has
///   `"tool-core/structuredContent": false`.
/// - If data was cut, the text says what is left out. So does `_meta["tool-core/truncated"]`, and
///   an object whose schema allows another key.
/// - The data of an error is `structuredContent`, with the text under `error`. For a tool with an
///   output schema it is in `_meta["tool-core/errorData"]`, since some clients check failures
///   against that schema too.
/// - A report of progress that does not increase is dropped, as are the oldest of more than 32
///   unsent. After 15 s of silence, the last report or "Still running" is sent with a slightly
///   larger number. Over HTTP, every client also gets a comment in an event stream.
#[derive(Clone)]
pub struct Server {
    pub(super) tools: watch::Sender<Arc<Registry>>,
    pub(crate) name: String,
    pub(super) version: String,
    pub(super) instructions: Option<String>,
    pub(crate) values: Context,
    pub(super) session_values: Vec<AttachValue>,
    pub(super) state_key: StateKey,
    pub(super) budget: Arc<BudgetInUse>,
    pub(super) calls: TaskTracker,
    pub(super) stop_calls: CancellationToken,
    pub(super) close_connections: CancellationToken,
}

impl Server {
    /// A server that calls itself `tool-core`.
    pub fn new(tools: Registry) -> Self {
        Self {
            tools: watch::Sender::new(for_clients(tools)),
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
            instructions: None,
            values: Context::new(),
            session_values: Vec::new(),
            state_key: StateKey::random(),
            budget: BudgetInUse::new(&Budget::default()),
            calls: TaskTracker::new(),
            stop_calls: CancellationToken::new(),
            close_connections: CancellationToken::new(),
        }
    }

    /// Sets the name and version that clients show.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// Says how the tools work together. Clients may add it to the model's prompt. It is the
    /// same for every caller.
    #[must_use]
    pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }

    /// Attaches a value to the [`Context`] of every call.
    #[must_use]
    pub fn with_value<T: Any + Send + Sync>(self, value: T) -> Self {
        Self { values: self.values.with_value(value), ..self }
    }

    /// Attaches a separate value to each session. `make` runs at the session's first list or call,
    /// and the value is dropped when the session and its calls have ended.
    ///
    /// Standard input and output are one session. Over HTTP, only clients before MCP 2026-07-28
    /// have a session, and other requests get no such value.
    #[must_use]
    pub fn with_session_value<T: Any + Send + Sync>(
        mut self,
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        self.session_values.push(Arc::new(move |cx| cx.with_value(make())));
        self
    }

    /// Sets the secret that signs MCP's `requestState`, which carries the person's answers when a
    /// call [starts again](Context::restarts_on_question). It is random by default, so give all
    /// replicas the same key.
    ///
    /// The server stores nothing between rounds, so with a random key a restart fails the calls
    /// that have an open question. The state is signed with HMAC-SHA256, and bound to the caller,
    /// the tool and its arguments, whose keys may change order unless the message has more than
    /// 50,000 values. An altered state, or that of another call, gets error -32602. It is not
    /// encrypted, and holds only the client's own answers.
    #[must_use]
    pub fn with_state_key(self, key: [u8; 32]) -> Self {
        Self { state_key: StateKey::new(key), ..self }
    }

    /// The registry that is served now.
    pub fn tools(&self) -> Registry {
        Registry::clone(&self.tools.borrow())
    }

    /// Serves `tools` from now on, and tells the clients that the list has changed. Calls that are
    /// under way finish on the earlier registry.
    ///
    /// If several tasks change the list, hold a lock from [`tools`](Self::tools) until this
    /// returns.
    ///
    /// ```
    /// # let server = tool_core::mcp::Server::new(tool_core::Registry::new());
    /// let mut tools = server.tools();
    /// tools.retain(|tool| tool.hints().read_only());
    /// server.set_tools(tools);
    /// ```
    pub fn set_tools(&self, tools: Registry) {
        self.tools.send_replace(for_clients(tools));
    }

    /// Sets how much the server holds at once. Clones and HTTP services that are made afterwards
    /// share the budget.
    #[must_use]
    #[expect(clippy::needless_pass_by_value, reason = "it may come to be kept")]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget: BudgetInUse::new(&budget), ..self }
    }

    /// Cancels every call, waits until they have wound up, and closes the clients' streams.
    pub async fn shutdown(&self) {
        self.stop_calls.cancel();
        self.calls.close();
        self.calls.wait().await;
        self.close_connections.cancel();
    }

    /// Above the limit of the arguments, so that the model gets the registry's refusal where it can.
    pub(super) fn max_message_bytes(&self) -> usize {
        self.tools.borrow().limits().max_argument_bytes.saturating_add(1 << 20)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("name", &self.name)
            .field("tools", &self.tools())
            .finish_non_exhaustive()
    }
}
