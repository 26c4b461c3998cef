//! Locks that outlive a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No state here is left half-changed by a panic, so one failed call need not fail the rest.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
