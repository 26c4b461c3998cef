//! The processes of one command as a Unix session, where it has no PID namespace.
//!
//! Unlike a process group, a session still holds the children that start another group, as
//! `timeout` and `set -m` do.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{self, Pid, Signal};
use tokio::process::Child;
use tokio::time::sleep;

use super::process_scan;

pub(crate) struct Session {
    leader: Pid,
    /// Set once it is empty, since its id may then go to another process.
    has_ended: AtomicBool,
}

impl Session {
    pub(super) fn led_by(shell: &Child) -> io::Result<Self> {
        let leader = shell.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let leader = leader.ok_or_else(|| io::Error::other("the shell has no process id"))?;
        Ok(Self { leader, has_ended: AtomicBool::new(false) })
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    /// Completes when every process has exited.
    pub(super) async fn all_exited(&self) {
        let mut pause = Duration::from_millis(2);
        while process_scan::request(self.leader, None).await == Ok(true) {
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(64));
        }
        // A scan can miss a process that is forking, but a signal to the group cannot.
        let _already_gone = process::kill_process_group(self.leader, Signal::KILL);
        self.has_ended.store(true, Ordering::Relaxed);
    }

    /// Signals the shell's own group at once, and the other groups soon after.
    pub(super) fn signal(&self, signal: Signal) {
        if !self.has_ended() {
            let _already_gone = process::kill_process_group(self.leader, signal);
            drop(process_scan::request(self.leader, Some(signal)));
        }
    }
}
