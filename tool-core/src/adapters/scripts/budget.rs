//! The time that a script's tools take, and the memory of their results.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::Instant;

use super::Limits;
use super::failure::Failure;
use super::media::media_bytes;
use crate::{Registry, ToolError, ToolOutput};

pub(super) struct Budget {
    limits: Limits,
    tool_time: Duration,
    /// When the tools that are running started.
    started: Option<Instant>,
    /// The size of the current batch's results, which wait outside the engine's heap.
    result_bytes: Arc<AtomicUsize>,
}

impl Budget {
    /// Has `tools` empty the results that pass the limit. The script ends before it would see them.
    pub fn new(limits: Limits, tools: &mut Registry) -> Self {
        let result_bytes = Arc::new(AtomicUsize::new(0));
        let total = Arc::clone(&result_bytes);
        tools.result_meter = Some(Arc::new(move |result| {
            let bytes = result.text().len() + result.outcome().map_or(0, media_bytes);
            if total.fetch_add(bytes, Ordering::Relaxed) + bytes > limits.max_memory_bytes {
                let code = result.error().map(|error| error.code().to_owned());
                let failure = code.map(|code| ToolError::new(code, ""));
                result.set_outcome(failure.map_or(Ok(ToolOutput::default()), Err));
            }
        }));
        Self { limits, tool_time: Duration::ZERO, started: None, result_bytes }
    }

    pub fn begin_batch(&self) {
        self.result_bytes.store(0, Ordering::Relaxed);
    }

    pub fn start_tools(&mut self) -> Result<(), Failure> {
        let most = self.limits.max_tool_time;
        if self.tool_time > most {
            let cause = format!("its calls took more than {most:?}; split the job");
            return Err(Failure::with_code(ToolError::TIMEOUT, cause));
        }
        self.started = Some(Instant::now());
        Ok(())
    }

    pub fn end_tools(&mut self) -> Result<(), Failure> {
        self.tool_time += self.started.take().map_or(Duration::ZERO, |start| start.elapsed());
        if self.result_bytes.load(Ordering::Relaxed) > self.limits.max_memory_bytes {
            return Err(Failure::out_of_memory(&self.limits));
        }
        Ok(())
    }
}
