//! The `dispatch_event` tool, by which a model tells its host that something happened.

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{Sender, error::TrySendError};
use tool_core::{DynTool, ToolError, ToolOutput, tool};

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

/// The tool, if anyone listens.
pub(crate) fn tool(subscribers: &[Sender<Event>]) -> Option<DynTool> {
    (!subscribers.is_empty()).then(|| DynTool::new(DispatchEvent::new(subscribers.to_vec())))
}

/// Sends a named event to the program that runs you, which may pass it to other agents. Use it to
/// announce a result or hand work over. It says how many subscribers got the event, and does not
/// wait for them to act.
#[tool(destructive = false, open_world = false)]
async fn dispatch_event(
    #[state] subscribers: &Vec<Sender<Event>>,
    /// What happened, such as `review_requested`.
    #[arg(length(min = 1, max = 200))]
    name: String,
    /// The details, as any JSON value.
    payload: Option<Value>,
) -> Result<ToolOutput, ToolError> {
    // Room is reserved in every queue first, so that a second try delivers nothing twice.
    let mut places = Vec::new();
    for subscriber in subscribers {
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
    let count = places.len();
    let event = Event { name, payload: payload.unwrap_or_default() };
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
