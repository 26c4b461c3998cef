//! Finds the process groups of sessions.
//!
//! That takes a scan of every process of the machine. So it runs on a thread of its own, and one
//! scan answers all the requests that have gathered.

use std::collections::HashMap;
use std::sync::Mutex;
use std::{mem, thread};

use rustix::process::{self, Pid, Signal};
use tokio::sync::oneshot;

use crate::lock::lock;

static REQUESTS: Mutex<Vec<Request>> = Mutex::new(Vec::new());
static ANSWERING: Mutex<()> = Mutex::new(());

struct Request {
    session: Pid,
    signal: Option<Signal>,
    is_alive: oneshot::Sender<bool>,
}

/// Asks whether a process of `session` still runs, and sends `signal` to all its groups except the
/// leader's.
pub(super) fn request(session: Pid, signal: Option<Signal>) -> oneshot::Receiver<bool> {
    let (is_alive, answer) = oneshot::channel();
    let is_first = {
        let mut requests = lock(&REQUESTS);
        requests.push(Request { session, signal, is_alive });
        requests.len() == 1
    };
    // This is a thread and not a task, because a job must be killed even if its runtime never runs
    // again.
    if is_first && thread::Builder::new().spawn(answer_requests).is_err() {
        answer_requests();
    }
    answer
}

pub(super) fn answer_requests() {
    let _one_at_a_time = lock(&ANSWERING);
    let requests = mem::take(&mut *lock(&REQUESTS));
    if requests.is_empty() {
        return;
    }
    let mut groups = requests.iter().map(|request| (request.session, Vec::new())).collect();
    find_live_groups(&mut groups);
    for Request { session, signal, is_alive } in requests {
        let groups = &groups[&session];
        if let Some(signal) = signal {
            for &group in groups.iter().filter(|&&group| group != session) {
                let _already_gone = process::kill_process_group(group, signal);
            }
        }
        let _nobody_waits = is_alive.send(!groups.is_empty());
    }
}

/// Adds to each session its groups that have a running process. It also reaps zombies that are the
/// host's children, as orphans are when the host is PID 1 of a container.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix cannot represent the session 0 of kernel threads")]
fn find_live_groups(sessions: &mut HashMap<Pid, Vec<Pid>>) {
    use std::fs;

    let mut add = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // SAFETY: `getsid` takes any number, and touches no memory.
        let session = Pid::from_raw(unsafe { libc::getsid(pid.as_raw_pid()) }.max(0))?;
        let groups = sessions.get_mut(&session)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The fields follow the program's name, which is in brackets and may hold anything.
        let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let mut fields = fields.split_ascii_whitespace();
        let (state, group) = (fields.next()?, Pid::from_raw(fields.nth(1)?.parse().ok()?)?);
        if state == "Z" && pid != session {
            let _not_our_child = process::waitpid(Some(pid), process::WaitOptions::NOHANG);
        }
        (!matches!(state, "Z" | "X") && !groups.contains(&group)).then(|| groups.push(group))
    };
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        add(entry);
    }
}

#[cfg(not(target_os = "linux"))]
fn find_live_groups(sessions: &mut HashMap<Pid, Vec<Pid>>) {
    for (&leader, groups) in sessions {
        groups.extend(process::test_kill_process_group(leader).is_ok().then_some(leader));
    }
}
