//! How much time and room a script gets.

use std::time::Duration;

/// The limits of a script. Its output is cut at the registry's limit for results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How long a script may compute. Waiting for its calls does not count. 10 s.
    pub max_compute_time: Duration,
    /// How long its tools may run in all, after which no more start. Approvals do not count. 10 min.
    pub max_tool_time: Duration,
    /// The size of its heap. 64 MiB.
    pub max_memory_bytes: usize,
    /// How many calls it may make. 1,000.
    pub max_calls: usize,
    /// How many scripts run at a time. A principal gets up to three quarters of what the others
    /// leave. Another script waits for up to `max_compute_time`. 16.
    pub max_parallel_scripts: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_compute_time: Duration::from_secs(10),
            max_tool_time: Duration::from_mins(10),
            max_memory_bytes: 64 << 20,
            max_calls: 1000,
            max_parallel_scripts: 16,
        }
    }
}
