//! The background jobs of one agent.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tool_core::ToolError;

use super::run::Run;
use crate::lock::lock;

/// How many finished jobs are kept for `shell_job`.
const MAX_FINISHED_JOBS: usize = 64;

pub(super) struct Jobs {
    limit: usize,
    /// Shared by all agents, since they share the machine.
    slots: Arc<Semaphore>,
    by_id: Mutex<BTreeMap<u64, Arc<Run>>>,
}

/// The host may exit right after it has dropped its toolbox.
impl Drop for Jobs {
    fn drop(&mut self) {
        lock(&self.by_id).values().for_each(|job| job.process.kill_now());
    }
}

impl Jobs {
    pub(super) fn new(limit: usize) -> Self {
        let slots = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Self { limit, slots, by_id: Mutex::default() }
    }

    pub(super) fn for_agent(&self) -> Self {
        Self { limit: self.limit, slots: Arc::clone(&self.slots), by_id: Mutex::default() }
    }

    pub(super) fn reserve(&self) -> Result<OwnedSemaphorePermit, ToolError> {
        self.check_offered()?;
        Arc::clone(&self.slots).try_acquire_owned().map_err(|_| {
            let (limit, yours) = (self.limit, self.running());
            let message = format!(
                "The limit of {limit} jobs at once is reached. Stop one with `shell_job`, or wait \
                 for one to end. {yours}"
            );
            ToolError::new("too_many_jobs", message)
        })
    }

    pub(super) fn add(&self, job: Run) -> u64 {
        let mut jobs = lock(&self.by_id);
        let id = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
        let ended = jobs.iter().rev().filter(|(_, job)| job.process.ending().is_some());
        let forgotten: Vec<u64> = ended.skip(MAX_FINISHED_JOBS).map(|(&id, _)| id).collect();
        jobs.retain(|id, _| !forgotten.contains(id));
        jobs.insert(id, Arc::new(job));
        id
    }

    pub(super) fn get(&self, id: u64) -> Result<Arc<Run>, ToolError> {
        self.check_offered()?;
        let job = lock(&self.by_id).get(&id).cloned();
        job.ok_or_else(|| {
            ToolError::new("not_found", format!("There is no job {id}. {}", self.running()))
        })
    }

    fn check_offered(&self) -> Result<(), ToolError> {
        if self.limit == 0 {
            let message = "There are no background jobs here, since this host keeps nothing \
                           running between calls. Run the command without `background`.";
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        Ok(())
    }

    fn running(&self) -> String {
        let jobs = lock(&self.by_id);
        let running = jobs.iter().filter(|(_, job)| job.process.ending().is_none());
        let ids: Vec<String> = running.map(|(id, _)| id.to_string()).collect();
        if ids.is_empty() {
            return "You have no running job.".to_owned();
        }
        format!("Your running jobs: {}.", ids.join(", "))
    }
}
