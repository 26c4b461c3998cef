//! A limited amount of something, such as bytes, which callers share fairly.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::lock::lock;

/// Who holds a part of a pool. The default stands for all who are not identified.
pub(super) trait Holder: Clone + Default + Eq + Hash {}

impl<T: Clone + Default + Eq + Hash> Holder for T {}

pub(super) struct Pool<C> {
    pub limit: usize,
    held: Mutex<Held<C>>,
    released: Notify,
}

#[derive(Default)]
struct Held<C> {
    total: usize,
    by_caller: HashMap<C, usize>,
    /// Until a caller is identified there is only one, who may take everything.
    is_shared: bool,
}

impl<C: Holder> Held<C> {
    fn by(&self, caller: &C) -> usize {
        self.by_caller.get(caller).copied().unwrap_or_default()
    }
}

impl<C: Holder> Pool<C> {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, held: Mutex::default(), released: Notify::new() })
    }

    pub fn in_use(&self) -> usize {
        lock(&self.held).total
    }

    /// Takes `amount` if it fits, or if nothing else is in use.
    ///
    /// A caller who holds some already must leave a quarter of what the others do not hold. So a
    /// newcomer finds room, and callers who all want more end up with equal shares.
    pub fn try_charge(self: &Arc<Self>, caller: &C, amount: usize) -> Option<Charge<C>> {
        let mut held = lock(&self.held);
        held.is_shared |= *caller != C::default();
        let own = held.by(caller);
        let mut share = self.limit.saturating_sub(held.total - own);
        if held.is_shared && own > 0 {
            share -= share.div_ceil(4);
        }
        let fits = own.saturating_add(amount) <= share || held.total == 0;
        fits.then(|| self.add(&mut held, caller, amount))
    }

    /// Takes `amount` even if it does not fit.
    pub fn charge(self: &Arc<Self>, caller: &C, amount: usize) -> Charge<C> {
        self.add(&mut lock(&self.held), caller, amount)
    }

    /// Whether the limit is passed, and `caller` holds more than an equal share of it.
    pub fn is_overdrawn_by(&self, caller: &C) -> bool {
        let held = lock(&self.held);
        held.total > self.limit && held.by(caller) > self.limit / held.by_caller.len()
    }

    /// Tries `attempt` now, and again whenever something is given back.
    pub async fn wait_for<T>(&self, attempt: impl Fn() -> Option<T>) -> T {
        loop {
            let released = self.released.notified();
            if let Some(outcome) = attempt() {
                return outcome;
            }
            released.await;
        }
    }

    fn add(self: &Arc<Self>, held: &mut Held<C>, caller: &C, amount: usize) -> Charge<C> {
        held.total += amount;
        *held.by_caller.entry(caller.clone()).or_default() += amount;
        Charge { pool: Arc::clone(self), caller: caller.clone(), amount }
    }
}

/// A part of a pool, which is given back when this is dropped.
pub(super) struct Charge<C: Holder> {
    pool: Arc<Pool<C>>,
    pub caller: C,
    amount: usize,
}

impl<C: Holder> Charge<C> {
    /// Gives back all but `amount`.
    pub fn shrink_to(&mut self, amount: usize) {
        let surplus = self.amount.saturating_sub(amount);
        self.amount -= surplus;
        let mut held = lock(&self.pool.held);
        held.total -= surplus;
        match held.by(&self.caller) - surplus {
            0 => held.by_caller.remove(&self.caller),
            rest => held.by_caller.insert(self.caller.clone(), rest),
        };
        drop(held);
        self.pool.released.notify_waiters();
    }
}

impl<C: Holder> Drop for Charge<C> {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
