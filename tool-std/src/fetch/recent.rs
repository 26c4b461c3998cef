//! A small cache that evicts entries by age and by count.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::lock::lock;

const CAPACITY: usize = 8;
const MAX_AGE: Duration = Duration::from_hours(1);

pub(super) struct RecentCache<K, V>(Mutex<VecDeque<(K, V, Instant)>>);

impl<K, V> Default for RecentCache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> RecentCache<K, V> {
    pub(super) fn get(&self, key: &K) -> Option<V> {
        let mut entries = self.entries();
        let position = entries.iter().position(|(known, ..)| known == key)?;
        let entry = entries.remove(position)?;
        let value = entry.1.clone();
        entries.push_front(entry);
        Some(value)
    }

    /// Sets the entry for `key`, or removes it if `value` is `None`.
    pub(super) fn set(&self, key: K, value: Option<V>) {
        let mut entries = self.entries();
        entries.retain(|(known, ..)| *known != key);
        if let Some(value) = value {
            entries.push_front((key, value, Instant::now()));
            entries.truncate(CAPACITY);
        }
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<(K, V, Instant)>> {
        let mut entries = lock(&self.0);
        entries.retain(|(.., stored)| stored.elapsed() < MAX_AGE);
        entries
    }
}
