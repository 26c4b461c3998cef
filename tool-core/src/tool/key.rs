//! What tells one call from every other.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

#[derive(Clone)]
pub(super) enum Key {
    Given(Arc<str>),
    /// 128 bits, which are written as hex only when someone asks, since few do.
    Unique {
        seed: (RandomState, SystemTime),
        hex: OnceLock<Box<str>>,
    },
}

impl Key {
    /// Each `RandomState` has new keys, from a seed that the system gave. The time tells apart
    /// processes that were cloned from one snapshot.
    #[inline]
    pub fn unique() -> Self {
        Self::Unique { seed: (RandomState::new(), SystemTime::now()), hex: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Given(key) => key,
            Self::Unique { seed: (state, time), hex } => hex.get_or_init(|| {
                format!("{:016x}{:016x}", state.hash_one((time, 0)), state.hash_one((time, 1)))
                    .into()
            }),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
