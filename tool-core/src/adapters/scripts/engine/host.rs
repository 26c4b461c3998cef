//! The engine's line to the host. A process runs one script, so this state is global.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::adapters::scripts::protocol::{Report, write_line};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) fn report(report: &Report) {
    let _host_is_gone = write_line(io::stdout(), report);
}

/// Asks the script to stop, so that its stack trace tells where it was.
pub(super) fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

pub(super) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}
