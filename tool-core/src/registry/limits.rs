//! How much time and room a call gets.

use std::time::Duration;

/// The limits of a registry. Change them through [`Registry::limits_mut`](crate::Registry::limits_mut).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How long a call may take, unless the tool has a timeout of its own. 120 s.
    ///
    /// An `async` tool's time starts when it first has to wait. At the limit it is signalled,
    /// and after the grace period it is dropped. The error includes whatever it returned meanwhile.
    pub timeout: Duration,
    /// How long a tool gets to wind up after its timeout, and a read-only one after a
    /// cancellation too. 2 s.
    pub grace: Duration,
    /// The size of the arguments. 16 MiB. A sixteenth of it, and at least 2^20, limits their values.
    pub max_argument_bytes: usize,
    /// The levels of nesting in the arguments. 128, and never more than 256.
    pub max_argument_depth: usize,
    /// The size of a result's text, and of its data. Beyond it, JSON is cut between items and other
    /// text in the middle. 100 KiB.
    ///
    /// An object that is cut gets the key `truncated`, or `truncated_notice` if that is taken, and
    /// its large fields share the room. The limit also holds for the envelope, MCP's structured
    /// content, links, the data of an error, and what is stored, but not for images, attachments or
    /// `_meta`. Data that is sent still fits the tool's output schema. If it cannot be cut to fit,
    /// it is left out, and an MCP client is told so in an error.
    pub max_result_bytes: usize,
    /// How many read-only calls of a batch run side by side. 8.
    pub max_parallel_calls: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_mins(2),
            grace: Duration::from_secs(2),
            max_argument_bytes: 16 << 20,
            max_argument_depth: 128,
            max_result_bytes: 100 << 10,
            max_parallel_calls: 8,
        }
    }
}
