//! The host's end of a script's process, and the clock for the time that it computes.
//!
//! Threads serve the pipes, so that the host's runtime needs no I/O driver.

use std::process::{Child, ChildStdin, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::Duration;
use std::{io, thread};

use tokio::runtime::Handle;
use tokio::sync::mpsc::{Receiver, channel};
use tokio::time::{Instant, timeout};

use super::failure::Failure;
use super::log::Log;
use super::protocol::{Script, write_line};
use super::steps::{Step, Steps};
use super::{Limits, engine};
use crate::adapters::lock::lock;
use crate::{Context, ToolError};

/// How long the engine may take to start, which is not the script's time.
const MAX_START_TIME: Duration = Duration::from_secs(30);

/// How long an interrupted script gets to say where it was.
const WAIT_FOR_LINE: Duration = Duration::from_millis(250);

/// Dropping it kills the process.
pub(super) struct ScriptProcess {
    child: Arc<Mutex<Child>>,
    /// Each comes with the time of its arrival, since the host's runtime may be busy then.
    steps: Receiver<(Step, Instant)>,
    /// Dropping it interrupts the script.
    envelopes: Option<mpsc::Sender<Vec<String>>>,
    max_compute_time: Duration,
    computed: Duration,
    /// When the script last began to compute. `None` while the engine starts.
    resumed: Option<Instant>,
}

impl ScriptProcess {
    /// `place` is kept until the process is gone.
    pub fn start(
        script: Script,
        limits: Limits,
        log: Log,
        place: impl Send + 'static,
    ) -> io::Result<Self> {
        let mut command = engine::command()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (Some(input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            unreachable!("both were piped");
        };
        let ((send_step, steps), (envelopes, to_send)) = (channel(1), mpsc::channel());
        let process = Self {
            child: Arc::new(Mutex::new(child)),
            steps,
            envelopes: Some(envelopes),
            max_compute_time: limits.max_compute_time,
            computed: Duration::ZERO,
            resumed: None,
        };

        let (child, runtime) = (Arc::clone(&process.child), Handle::current());
        let read = move || {
            let _same_clock = runtime.enter();
            let send = |step| send_step.blocking_send((step, Instant::now()));
            let _nobody_waits = Steps::new(output, limits, log).try_for_each(&send);
            let status = kill(&child).wait();
            drop(place);
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
            let cause = format!("the engine's process ended ({status}); call the tools directly");
            let _nobody_waits = send(Step::End(Err(Failure::with_code(ToolError::PANIC, cause))));
        };
        thread::Builder::new().name("script output".into()).spawn(read)?;
        let write = move || write_input(&input, &script, to_send);
        thread::Builder::new().name("script input".into()).spawn(write)?;
        Ok(process)
    }

    /// Waits for the next step. It is an interruption if `cx` is cancelled or the time is up.
    pub async fn step(&mut self, cx: &Context) -> Step {
        let time_left = match self.resumed {
            Some(resumed) => {
                self.max_compute_time.saturating_sub(self.computed + resumed.elapsed())
            }
            None => MAX_START_TIME,
        };
        match cx.unless_cancelled(timeout(time_left, self.steps.recv())).await {
            None => Step::Interrupt(Failure::cancelled()),
            Some(Ok(Some((step, arrived)))) => {
                let resumed = self.resumed.replace(arrived).unwrap_or(arrived);
                self.computed += arrived.duration_since(resumed);
                if self.computed > self.max_compute_time { self.out_of_time() } else { step }
            }
            Some(_) if self.resumed.is_some() => self.out_of_time(),
            Some(_) => Step::End(Err(Failure::cannot_start("it does not answer"))),
        }
    }

    /// Gives the script the results of its calls, in their order.
    pub fn resume(&mut self, results: Vec<String>) {
        self.resumed = Some(Instant::now());
        let _next_step_tells = self.envelopes.as_ref().map(|envelopes| envelopes.send(results));
    }

    /// Stops the script, and gives the line that it was at. Some built-ins cannot be interrupted,
    /// and others swallow the interruption. Those are killed without a line.
    pub async fn interrupt(mut self) -> Option<usize> {
        self.envelopes = None;
        match timeout(WAIT_FOR_LINE, self.steps.recv()).await {
            Ok(Some((Step::End(Err(interruption)), _))) => interruption.line,
            _ => None,
        }
    }

    fn out_of_time(&self) -> Step {
        let most = self.max_compute_time;
        let cause = format!(
            "it computed for more than {most:?}; look for an endless loop or a slow regular expression"
        );
        Step::Interrupt(Failure::with_code(ToolError::TIMEOUT, cause))
    }
}

impl Drop for ScriptProcess {
    fn drop(&mut self) {
        drop(kill(&self.child));
    }
}

fn kill(child: &Mutex<Child>) -> MutexGuard<'_, Child> {
    let mut child = lock(child);
    let _already_gone = child.kill();
    child
}

fn write_input(
    input: &ChildStdin,
    script: &Script,
    envelopes: mpsc::Receiver<Vec<String>>,
) -> io::Result<()> {
    write_line(input, script)?;
    envelopes.into_iter().try_for_each(|results| write_line(input, &results))
}
