//! What a tool knows about the call that it serves.

use std::any::Any;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;
use std::{fmt, future, iter, panic};

use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::key::Key;
use super::{Principal, Progress, ToolCall};

/// A call's id, its cancellation signal, a way to report progress, and the host's values.
///
/// The host builds one and passes it to `Registry::execute_with`. Clones share the signal, so the
/// host keeps a clone to cancel with. Each `with_*` method gives a context with a signal of its own,
/// which is also cancelled with the context that it was made from.
///
/// ```
/// use tool_core::Context;
///
/// struct User(&'static str);
///
/// let cx = Context::new().with_value(User("ada"));
/// assert_eq!(cx.value::<User>().unwrap().0, "ada");
/// cx.clone().cancel();
/// assert!(cx.is_cancelled());
/// ```
#[derive(Clone, Default)]
pub struct Context {
    scope: Arc<Scope>,
    attached: Option<Arc<Attached>>,
}

/// What is cancelled together.
#[derive(Default)]
struct Scope {
    parent: Option<Arc<Scope>>,
    /// Made when someone first waits or cancels. Each use of a token takes a lock, and making one
    /// for every call would add a third to the time of a small one.
    token: OnceLock<CancellationToken>,
    call: Option<Call>,
}

impl Scope {
    #[inline]
    fn child(self: &Arc<Self>, call: Option<Call>) -> Arc<Self> {
        Arc::new(Self { parent: Some(Arc::clone(self)), token: OnceLock::new(), call })
    }

    /// This scope and those around it, from the inside out.
    #[inline]
    fn outwards(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |scope| scope.parent.as_deref())
    }

    fn token(&self) -> &CancellationToken {
        let child = |parent: &Self| parent.token().child_token();
        self.token.get_or_init(|| self.parent.as_deref().map(child).unwrap_or_default())
    }

    #[inline]
    fn is_cancelled(&self) -> bool {
        self.outwards()
            .find_map(|scope| scope.token.get())
            .is_some_and(CancellationToken::is_cancelled)
    }

    fn call(&self) -> Option<&Call> {
        self.outwards().find_map(|scope| scope.call.as_ref())
    }
}

struct Call {
    id: Option<Arc<str>>,
    key: Key,
    /// Whether the tool has learnt that it is to stop.
    has_heard_signal: AtomicBool,
    timer_restarted: Mutex<Option<Instant>>,
}

type Listener = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Clone, Default)]
struct Attached {
    values: Vec<Arc<dyn Any + Send + Sync>>,
    progress: Option<Listener>,
    /// Blocking work holds a receiver for as long as it runs.
    blocking_work: Option<watch::Sender<()>>,
}

impl Context {
    /// A context with nothing attached.
    pub fn new() -> Self {
        Self::default()
    }

    /// Attaches a value for tools and hooks to find by its type. The last of a type wins.
    #[must_use]
    pub fn with_value<T: Any + Send + Sync>(mut self, value: T) -> Self {
        self.attached_mut().values.push(Arc::new(value));
        self
    }

    /// Says whom the calls are made for, such as by the id of the user who is signed in.
    #[must_use]
    pub fn with_principal(self, id: impl Into<String>) -> Self {
        self.with_value(Principal::new(id))
    }

    /// Whom the call is made for, if the host has said.
    pub fn principal(&self) -> Option<&Principal> {
        self.value()
    }

    /// Sends the tool's progress reports to `listener`, which must not block.
    #[must_use]
    pub fn with_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.attached_mut().progress = Some(Arc::new(listener));
        self
    }

    /// Sets the call's id and a new key, for a test that calls a tool's function. A registry sets
    /// its own.
    #[must_use]
    pub fn with_call_id(self, id: impl Into<String>) -> Self {
        self.for_id_and_key(Some(id.into().into()), Key::unique())
    }

    /// The id that the provider gave the call; empty if it gave none. It need not be unique.
    pub fn call_id(&self) -> &str {
        self.scope.call().and_then(|call| call.id.as_deref()).unwrap_or_default()
    }

    /// What tells this call from every other, and stays the same if the call is made again: when a
    /// stored batch is resumed twice, say. Give it to a payment service, or store it with the change,
    /// so that the change is made once. It is empty outside a call.
    pub fn idempotency_key(&self) -> &str {
        self.scope.call().map_or("", |call| call.key.as_str())
    }

    /// The value of this type that the host attached, by itself or in an `Arc`.
    pub fn value<T: Any>(&self) -> Option<&T> {
        let mut values = self.attached.as_ref()?.values.iter().rev();
        values.find_map(|value| {
            value.downcast_ref().or_else(|| value.downcast_ref::<Arc<T>>().map(Arc::as_ref))
        })
    }

    /// Tells the host how far the work is. Does nothing if nobody listens.
    pub fn report_progress(&self, progress: Progress) {
        self.progress_listener().inspect(|listener| listener(progress));
    }

    /// Asks every call that was given this context, or one made from it, to stop. It stays
    /// cancelled, for later calls too.
    ///
    /// A read-only tool is dropped after the grace period. Any other may run until its time limit.
    /// If it ends without having looked at the signal, its own result stands, and if it is dropped,
    /// the code is `unknown_outcome`.
    pub fn cancel(&self) {
        self.scope.token().cancel();
    }

    /// Whether the call was cancelled, ran out of time or was dropped.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        let is_cancelled = self.scope.is_cancelled();
        if is_cancelled && let Some(call) = self.scope.call() {
            call.has_heard_signal.store(true, Ordering::Relaxed);
        }
        is_cancelled
    }

    /// Completes when the call is cancelled, runs out of time or is dropped.
    pub async fn cancelled(&self) {
        while !self.is_cancelled() {
            self.scope.token().cancelled().await;
        }
    }

    /// Runs `work` on tokio's blocking pool, as part of this call.
    ///
    /// Blocking work cannot be dropped, so it should look at [`is_cancelled`](Self::is_cancelled).
    /// If it outlives its call, a batch holds back later mutating calls until it ends.
    ///
    /// If that wait exceeds the registry's timeout, the later call fails with `timeout` without
    /// starting.
    ///
    /// # Panics
    ///
    /// A panic in `work` continues in the caller, where a registry catches it.
    pub async fn blocking<T, F>(&self, work: F) -> T
    where
        T: Send + 'static,
        F: FnOnce(&Context) -> T + Send + 'static,
    {
        let (cx, span) = (self.clone(), tracing::Span::current());
        let tracker = self.attached.as_ref().and_then(|attached| attached.blocking_work.as_ref());
        let running = tracker.map(watch::Sender::subscribe);
        let task = tokio::task::spawn_blocking(move || {
            let _running = running;
            span.in_scope(|| work(&cx))
        });
        match task.await.map_err(tokio::task::JoinError::try_into_panic) {
            Ok(value) => value,
            Err(Ok(payload)) => panic::resume_unwind(payload),
            // The runtime is shutting down, and drops this future next.
            Err(Err(_)) => future::pending().await,
        }
    }

    /// The context of one call. It is cancelled with this one, but its timeout leaves this one alone.
    #[inline]
    pub(crate) fn for_call(&self, call: &ToolCall) -> Self {
        self.for_id_and_key(call.id.clone(), call.key.clone())
    }

    #[inline]
    fn for_id_and_key(&self, id: Option<Arc<str>>, key: Key) -> Self {
        let call = Call { id, key, has_heard_signal: false.into(), timer_restarted: None.into() };
        Self { scope: self.scope.child(Some(call)), attached: self.attached.clone() }
    }

    /// Whether the call's tool has asked, and learnt that it is to stop.
    pub(crate) fn has_heard_signal(&self) -> bool {
        self.scope.call().is_some_and(|call| call.has_heard_signal.load(Ordering::Relaxed))
    }

    /// Makes the call's timeout count from now.
    #[cfg(feature = "mcp-client")]
    pub(crate) fn restart_timer(&self) {
        if let Some(Ok(mut time)) = self.scope.call().map(|call| call.timer_restarted.lock()) {
            *time = Some(Instant::now());
        }
    }

    pub(crate) fn timer_restarted(&self) -> Option<Instant> {
        *self.scope.call()?.timer_restarted.lock().ok()?
    }

    pub(crate) fn progress_listener(&self) -> Option<&Listener> {
        self.attached.as_ref()?.progress.as_ref()
    }

    /// A context with a signal of its own, and the values of both; those of `other` win.
    #[cfg(feature = "mcp-stdio")]
    pub(crate) fn overlaid_with(&self, other: Option<&Self>) -> Self {
        let mut both = Self { attached: self.attached.clone(), ..Self::default() };
        if let Some(theirs) = other.and_then(|other| other.attached.as_ref()) {
            both.attached_mut().values.extend(theirs.values.iter().cloned());
        }
        both
    }

    /// What `work` gives, or `None` once this context is cancelled, even if `work` is done too.
    pub(crate) async fn unless_cancelled<F: Future>(&self, work: F) -> Option<F::Output> {
        let (mut work, mut cancelled) = (pin!(work), pin!(self.cancelled()));
        // `run_until_cancelled` would poll the work once more after the signal.
        future::poll_fn(|task| {
            if self.is_cancelled() {
                return Poll::Ready(None);
            }
            match work.as_mut().poll(task) {
                Poll::Ready(output) => Poll::Ready(Some(output)),
                Poll::Pending => cancelled.as_mut().poll(task).map(|()| None),
            }
        })
        .await
    }

    /// Makes blocking work keep `tracker` open while it runs.
    pub(crate) fn with_blocking_tracker(mut self, tracker: watch::Sender<()>) -> Self {
        self.attached_mut().blocking_work = Some(tracker);
        self
    }

    /// The tracker of the batch that this call is in, or a new one.
    #[cfg(feature = "scripts")]
    pub(crate) fn blocking_tracker(&self) -> watch::Sender<()> {
        self.attached
            .as_ref()
            .and_then(|attached| attached.blocking_work.clone())
            .unwrap_or_default()
    }

    fn attached_mut(&mut self) -> &mut Attached {
        // Contexts for several users may be made from one base, and must not stop one another.
        if Arc::get_mut(&mut self.scope).is_none() {
            self.scope = self.scope.child(None);
        }
        Arc::make_mut(self.attached.get_or_insert_default())
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("call_id", &self.call_id())
            .field("cancelled", &self.scope.is_cancelled())
            .finish_non_exhaustive()
    }
}
