//! The engine's `main`. It runs one script on a thread, and listens to the host meanwhile.

use std::sync::mpsc;
use std::time::Duration;
use std::{io, panic, thread};

use super::confine::{confine, exit, is_set_id};
use super::{host, interpreter};
use crate::adapters::scripts::failure::Failure;
use crate::adapters::scripts::protocol::{Report, Script};

/// How long the process outlives its input. A host that is still there kills it sooner.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(super) fn serve() -> ! {
    panic::set_hook(Box::new(|_| exit(101)));
    // Anyone can start such a host as an engine, and either of its ids may be the stronger one.
    if is_set_id() {
        let failure = Failure::cannot_start("the program runs set-user-ID or set-group-ID");
        host::report(&Report::End(Err(failure)));
        exit(1);
    }
    exit(i32::from(listen().is_err()))
}

fn listen() -> io::Result<()> {
    let mut lines = io::stdin().lines();
    let script: Script = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    let (send_results, results) = mpsc::channel();
    thread::Builder::new().stack_size(2 * interpreter::MAX_STACK_BYTES).spawn(move || {
        confine(script.max_compute_time);
        interpreter::run(&script, &results);
    })?;
    for line in lines {
        let _script_has_ended = send_results.send(serde_json::from_str(&line?)?);
    }
    // The host has stopped the script, or has died.
    host::interrupt();
    thread::sleep(LAST_WORDS);
    Ok(())
}
