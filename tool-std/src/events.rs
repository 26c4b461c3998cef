//! The `dispatch_event` tool, by which a model tells its host that something happened.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::{fmt, io};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{Sender, error::TrySendError};
use tool_core::{DynTool, ToolError, ToolOutput, tool};

use crate::ToolboxBuilder;

/// What a model sent with `dispatch_event`. It serializes as `{"name":..,"payload":..}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Event {
    name: String,
    payload: Value,
}

impl Event {
    /// The name that the model gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The details; `null` if the model gave none.
    pub fn payload(&self) -> &Value {
        &self.payload
    }
}

impl ToolboxBuilder {
    /// Offers `dispatch_event`, and sends each event to `subscriber`. Each call adds one.
    ///
    /// An event reaches every subscriber or, if one's queue is full, none, and the model is told.
    ///
    /// ```
    /// let (sender, mut events) = tokio::sync::mpsc::channel(64);
    /// let toolbox = tool_std::Toolbox::builder(".").subscribe(sender).build()?;
    /// # let _host = async {
    /// while let Some(event) = events.recv().await {
    ///     println!("{}: {}", event.name(), event.payload());
    /// }
    /// # };
    /// # Ok::<(), tool_std::BuildError>(())
    /// ```
    #[must_use]
    pub fn subscribe(mut self, subscriber: Sender<Event>) -> Self {
        self.events.queues.push(subscriber);
        self
    }

    /// Offers `dispatch_event`, and calls `handler` with each event before the model gets its
    /// result.
    ///
    /// It runs on the blocking pool, and counts as a subscriber. If it fails, the model gets the
    /// error and no queue gets the event. Calling this method again replaces the handler.
    #[must_use]
    pub fn on_event(
        mut self,
        handler: impl Fn(&Event) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.events.handler = Some(Arc::new(handler));
        self
    }
}

type Handler = dyn Fn(&Event) -> io::Result<()> + Send + Sync;

/// Where the host takes events.
#[derive(Clone, Default)]
pub(crate) struct Subscribers {
    queues: Vec<Sender<Event>>,
    handler: Option<Arc<Handler>>,
}

// Programs may rely on `ToolboxBuilder` having these traits, and a builder never calls the handler.
impl UnwindSafe for Subscribers {}
impl RefUnwindSafe for Subscribers {}

impl fmt::Debug for Subscribers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscribers").field("queues", &self.queues).finish_non_exhaustive()
    }
}

impl Subscribers {
    pub(crate) fn tool(&self) -> Option<DynTool> {
        let has_any = !self.queues.is_empty() || self.handler.is_some();
        has_any.then(|| DynTool::new(DispatchEvent::new(self.clone())))
    }
}

/// Sends a named event to the program that runs you, which may pass it to other agents. Use it to
/// announce a result or hand work over. It says how many subscribers got the event, and does not
/// wait for them to act.
#[tool(destructive = false, open_world = false)]
fn dispatch_event(
    #[state] subscribers: &Subscribers,
    /// What happened, such as `review_requested`.
    #[arg(length(min = 1, max = 200))]
    name: String,
    /// The details, as any JSON value.
    payload: Option<Value>,
) -> Result<ToolOutput, ToolError> {
    // Room is reserved in every queue first, so that a second try delivers nothing twice.
    let mut places = Vec::new();
    for subscriber in &subscribers.queues {
        match subscriber.try_reserve() {
            Ok(place) => places.push(place),
            Err(TrySendError::Closed(())) => {}
            Err(TrySendError::Full(())) => {
                let message =
                    "A subscriber's queue is full, so nobody got the event. Send it again later.";
                return Err(ToolError::new("queue_full", message));
            }
        }
    }
    let count = places.len() + usize::from(subscribers.handler.is_some());
    let event = Event { name, payload: payload.unwrap_or_default() };
    if let Some(handler) = &subscribers.handler {
        handler(&event).map_err(|error| {
            let message = format!(
                "The host could not take the event, so nobody got it: {error}. Tell the user, or \
                 send it again later."
            );
            ToolError::new(ToolError::TOOL_ERROR, message).with_original(error)
        })?;
    }
    for place in places {
        place.send(event.clone());
    }
    let text = match count {
        0 => "Sent to 0 subscribers: the host has stopped listening.".to_owned(),
        1 => "Sent to 1 subscriber.".to_owned(),
        _ => format!("Sent to {count} subscribers."),
    };
    Ok(ToolOutput::new(text).with_data(json!({"subscribers": count})))
}
