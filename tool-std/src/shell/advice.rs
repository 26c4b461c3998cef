//! What a command's complaints say about the sandbox, and which setting lifts the denial.

use super::ShellMode;
use super::process::{Ending, Look};

const LEFTOVER: &str = "The command left processes running, and they were ended. To keep one \
                        running, start it with `background: true` and without `&`.";
const RESTRICTED: &str = "This shell is restricted: no `cd` (use `cwd`), no redirected output, no \
                          command with a slash. The host lifts that with `--shell confined`.";
const WRITES: &str = "The sandbox may be the cause. Commands can write only in the root and \
                      $TMPDIR; the host adds a folder with `--allow-write DIR` (`allow_write`).";
const NETWORK: &str = "If it needed the network: the sandbox closes that, localhost included. The \
                       host opens it with `--allow-network` (`allow_network`).";
const SIGNALS: &str = "The sandbox may be the cause. A command can signal only its own processes, \
                       so stop a job with `shell_job`. The host lifts that with `--shell host`.";
const SHARED_MEMORY: &str = "Locks between processes live in /dev/shm, which the sandbox closes. \
                             Use threads, or the host opens it with `--allow-write /dev/shm`.";
const TERMINALS: &str = "The sandbox closes pseudo-terminals. The host opens them with \
                         `--allow-write /dev/ptmx --allow-write /dev/pts`.";
const JAVA: &str = "Java does not read $TMPDIR. Give it `-Djava.io.tmpdir=$TMPDIR`.";

/// Bash's status for a file that cannot be run. The sandbox never causes it.
const NOT_EXECUTABLE: i32 = 126;

/// How programs word a denial, in lower case.
const DENIED: &[&str] = &["permission denied", "eacces", "invalid cross-device link"];
const OFFLINE: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "eai_again",
    "failed to connect",
    "couldn't connect",
    "could not connect",
];
const NO_TERMINAL: &[&str] =
    &["out of pty devices", "/dev/ptmx", "openpty", "create pseudo-terminal"];

impl Look {
    pub(super) fn advice(
        &self,
        mode: ShellMode,
        network: bool,
    ) -> impl Iterator<Item = &'static str> {
        let (status, left_processes) = match self.ending {
            Some(Ending::Exited { status, left_processes }) => (status.code(), left_processes),
            Some(Ending::TimedOut(_)) => (None, false),
            Some(Ending::Stopped) | None => (Some(0), false),
        };
        // A pipeline can succeed although a part of it was denied, but then stdout is just data.
        let stdout = if status == Some(0) { "" } else { &self.stdout };
        let complaints = format!("{stdout}\n{}", self.stderr).to_ascii_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| complaints.contains(word));
        let confined = mode != ShellMode::Host;
        let denied = confined && says(DENIED) && status != Some(NOT_EXECUTABLE);
        let no_terminal = confined && status != Some(0) && says(NO_TERMINAL);
        // These programs do not name the path that they were denied.
        let write_advice = if says(&["semlock", "sem_open", "shm_open"]) {
            SHARED_MEMORY
        } else if says(&["createtempfile", "createtempdirectory"]) {
            JAVA
        } else {
            WRITES
        };
        [
            (left_processes, LEFTOVER),
            (mode == ShellMode::Restricted && says(&["restricted"]), RESTRICTED),
            (denied && !no_terminal, write_advice),
            (no_terminal, TERMINALS),
            (confined && !network && says(OFFLINE), NETWORK),
            (confined && says(&["operation not permitted"]), SIGNALS),
        ]
        .into_iter()
        .filter_map(|(applies, advice)| applies.then_some(advice))
    }
}
