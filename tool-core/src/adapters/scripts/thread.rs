//! The host's end of a script's thread, and the clock for the time that it computes.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::failure::Failure;
use super::guard::MAX_STACK_BYTES;
use super::guard::Request;
use super::interpreter::{Ending, Script};
use crate::{Context, ToolError};

/// How long an interrupted script gets to say where it was. Some built-ins cannot be interrupted,
/// and the host does not wait for them.
const WAIT_FOR_LINE: Duration = Duration::from_millis(250);

/// What a script does when it has computed as far as it can.
pub(super) enum Step {
    Calls(Vec<Request>),
    End(Ending),
}

/// Dropping it stops the script.
pub(super) struct ScriptThread {
    /// Each comes with the time that it took.
    steps: UnboundedReceiver<(Step, Duration)>,
    envelopes: mpsc::Sender<Vec<String>>,
    stop: Context,
    max_compute_time: Duration,
    computed: Duration,
}

impl ScriptThread {
    /// The thread keeps `place` until it has ended, which may be after the call has.
    pub fn start(script: Script, place: impl Send + 'static) -> Result<Self, Failure> {
        let ((send_step, steps), (envelopes, receive_envelopes)) =
            (unbounded_channel(), mpsc::channel());
        let (stop, max_compute_time) = (script.stop.clone(), script.limits.max_compute_time);
        let work = move || {
            let mut resumed = Instant::now();
            let ending = script.run(|requests| {
                send_step.send((Step::Calls(requests), resumed.elapsed())).ok()?;
                let envelopes = receive_envelopes.recv().ok();
                resumed = Instant::now();
                envelopes
            });
            drop(place);
            let _nobody_waits = send_step.send((Step::End(ending), resumed.elapsed()));
        };
        // Tokio's blocking pool has stacks of unknown size, and its runtime waits for them to end.
        std::thread::Builder::new()
            .name("script".into())
            .stack_size(2 * MAX_STACK_BYTES)
            .spawn(work)
            .map_err(|error| Failure::new(format!("its thread cannot start: {error}")))?;
        Ok(Self { steps, envelopes, stop, max_compute_time, computed: Duration::ZERO })
    }

    /// Waits for the next step, or stops the script when `cx` is cancelled or its time is up.
    pub async fn step(&mut self, cx: &Context) -> Step {
        let time_left = self.max_compute_time.saturating_sub(self.computed);
        let failure = match cx.unless_cancelled(timeout(time_left, self.steps.recv())).await {
            Some(Ok(Some((step, time)))) => {
                self.computed += time;
                return step;
            }
            Some(Ok(None)) => Failure::with_code(ToolError::PANIC, "the engine panicked"),
            Some(Err(_elapsed)) => Failure::with_code(
                ToolError::TIMEOUT,
                format!(
                    "it computed for more than {:?}; look for an endless loop or a slow regular expression",
                    self.max_compute_time
                ),
            ),
            None => Failure::cancelled(),
        };
        self.stop.cancel();
        let line = match timeout(WAIT_FOR_LINE, self.steps.recv()).await {
            Ok(Some((Step::End(Err(interruption)), _))) => interruption.line,
            _ => None,
        };
        Step::End(Err(failure.at(line)))
    }

    /// Gives the script the results of its calls, in their order.
    pub fn resume(&self, envelopes: Vec<String>) {
        let _next_step_tells = self.envelopes.send(envelopes);
    }
}

impl Drop for ScriptThread {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
