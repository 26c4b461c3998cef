//! The arguments of a call, from the fragments of a stream.

use serde_json::Value;

use super::json::Fields;

/// Some servers end with a fragment that holds all the arguments again, and some send all so far
/// in each fragment.
#[derive(Default)]
pub(super) struct Arguments {
    joined: String,
    /// Where the last fragment begins that started with all that came before it.
    restart: usize,
}

impl Arguments {
    /// Adds a fragment, and says whether it is new.
    pub fn push(&mut self, fragment: &str) -> bool {
        if self.are_repeated_by(fragment) {
            return false;
        }
        if fragment.starts_with(self.since_restart()) {
            self.restart = self.joined.len();
        }
        self.joined.push_str(fragment);
        true
    }

    /// Whether the arguments are whole, and `fragment` is the same object.
    pub fn are_repeated_by(&self, fragment: &str) -> bool {
        // Spacing and escapes may differ. The bound keeps small fragments from costing a parse of all.
        [&self.joined, self.since_restart()].into_iter().any(|so_far| {
            fragment.len().saturating_mul(8) >= so_far.len()
                && object(fragment).is_some_and(|repeated| Some(repeated) == object(so_far))
        })
    }

    pub fn len(&self) -> usize {
        self.joined.len()
    }

    /// A nested object can start as the arguments do, so a restart counts only if the rest is no JSON.
    pub fn finish(mut self) -> String {
        let has_restarted = self.restart > 0
            && serde_json::from_str::<Value>(&self.joined).is_err()
            && object(self.since_restart()).is_some();
        if has_restarted { self.joined.split_off(self.restart) } else { self.joined }
    }

    fn since_restart(&self) -> &str {
        &self.joined[self.restart..]
    }
}

pub(super) fn object(json: &str) -> Option<Fields> {
    serde_json::from_str(json).ok()
}
