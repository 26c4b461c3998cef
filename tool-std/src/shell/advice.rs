//! Adds notes to a result when the sandbox probably caused a failure, naming the setting that
//! allows it.

use super::ShellMode;
use super::limits::{Limits, Network};
use super::platform::signal_in_exit_code;
use super::process::Snapshot;
use super::watcher::Ending;

const LEFTOVER: &str = "The command left processes running, and they were ended. To keep one \
                        running, start it with `background: true` and without `&`.";
const JOB_LEFTOVER: &str = "A job ends when its shell does, so its other processes were ended. To \
                            keep them, end the command with `wait`.";
const TIME_LIMIT: &str = "Raise `timeout_secs` (600 at most), or use `background` without it.";
const PROMPT: &str = "If it waited for keys, start it with `background` too, and send them as `input` \
                      to `shell_job`. Otherwise raise `timeout_secs` (600 at most).";
const RESTRICTED: &str = "This shell is restricted: no `cd` (use `cwd`), no redirected output, no \
                          command with a slash. The host removes this limit with \
                          `--shell confined`.";
const READS: &str = "Reads are confined too; the host adds a path with `--allow-read PATH` \
                     (`allow_read`).";
const NO_NETWORK: &str = "If it needed the network: the sandbox closes that, localhost included. \
                          The host opens it with `--allow-network` (`allow_network`).";
const OUTSIDE_NETWORK: &str = "If it needed the network: the sandbox closes all but its own \
                               localhost. The host opens a domain with `--allow-domain NAME` \
                               (`allow_domain`), or everything with `--allow-network` \
                               (`allow_network`).";
const PROXY_BYPASSED: &str = "If it needed the network: the sandbox reaches the allowed domains \
                              only through the proxy in $HTTPS_PROXY, so the program must use \
                              that. The host opens everything with `--allow-network`.";
const LOOPBACK: &str = "Nothing listened on a port of localhost. The sandbox has a localhost of its \
                        own, so start the server as a job. Servers of the host are out of reach \
                        unless it sets `--allow-network` (`allow_network`).";
const SIGNALS: &str = "The sandbox may be the cause. A command can signal only its own processes, \
                       so stop a job with `shell_job`. The host removes this limit with \
                       `--shell host`.";
const PRIVILEGES: &str = "The sandbox may be the cause. A command cannot gain privileges, as with \
                          `sudo`, or use those over the system, as to mount. The host removes this \
                          limit with `--shell host`.";
const SSH_OWNER: &str = "In the sandbox, the files of other users seem to be `nobody`'s, so SSH \
                         distrusts the system's settings. Skip them with `ssh -F ~/.ssh/config` or \
                         `ssh -F none`; for Git, put that in $GIT_SSH_COMMAND. The host can also pass \
                         --no-namespaces.";
const PROCESSES: &str = "In the sandbox a command sees only its own processes, so check or stop a \
                         job with `shell_job`. The host removes this limit with `--shell host`.";
const SHARED_MEMORY: &str = "Locks between processes live in /dev/shm, which the sandbox closes. \
                             Use threads, or the host opens it with `--allow-write /dev/shm`.";
const TERMINALS: &str = "The sandbox closes new pseudo-terminals. Set `tty` to run on one, or the \
                         host opens them with `--allow-write /dev/ptmx --allow-write /dev/pts`.";
const JAVA: &str = "Java does not read $TMPDIR. Give it `-Djava.io.tmpdir=$TMPDIR`.";

/// Bash's status for a file that cannot be run. Only confined reads can cause it.
const NOT_EXECUTABLE: i32 = 126;

/// Phrases in which programs report a denied access, in lower case.
const DENIED: &[&str] = &[
    "permission denied",
    "permissiondenied",
    "accessdenied",
    "eacces",
    "not writable",
    "invalid cross-device link",
];
const OFFLINE: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "could not resolve host",
    "couldn't resolve",
    "name resolution",
    "eai_again",
];
const NO_TERMINAL: &[&str] =
    &["out of pty devices", "/dev/ptmx", "openpty", "create pseudo-terminal"];
/// Words that suggest network use, for sandboxes in which the kernel does not count connections.
const NETWORKING: &[&str] =
    &["connect", "listen", "socket", "fetch failed", "localhost", "127.0.0.1", "curl ", "wget "];
const PROCESS_SEARCHES: &[&str] = &["pgrep", "pkill", "pidof", "killall", "lsof", "fuser"];

/// What is known of a command besides its output.
#[expect(clippy::struct_excessive_bools, reason = "these are independent facts")]
pub(super) struct CommandFacts<'a> {
    pub(super) limits: &'a Limits,
    pub(super) script: &'a str,
    pub(super) is_job: bool,
    pub(super) on_terminal: bool,
    /// Whether the kernel has counted a failed outside connection since the last report.
    pub(super) tried_outside: bool,
    /// Whether there were connections to localhost, and all were refused.
    pub(super) found_no_server: bool,
    /// What the proxy has refused since then.
    pub(super) refusals: Vec<String>,
}

/// The output that may tell what went wrong, in lower case.
struct ErrorOutput {
    text: String,
    status: Option<i32>,
}

impl ErrorOutput {
    fn new(snapshot: &Snapshot, has_stderr: bool) -> Self {
        let status = match snapshot.ending {
            Some(Ending::Exited { status, .. }) => status.code(),
            Some(Ending::TimedOut(_)) => None,
            Some(Ending::Stopped) | None => Some(0),
        };
        let [stdout, stderr] = [&snapshot.output.stdout, &snapshot.output.stderr]
            .map(|text| text.to_ascii_lowercase());
        if status != Some(0) {
            // GDB reports that it cannot write to `/proc/pid/mem`, but works without it.
            let lines = stdout.lines().chain(stderr.lines());
            let lines: Vec<_> = lines.filter(|line| !line.contains("/proc/pid/mem")).collect();
            return Self { text: lines.join("\n"), status };
        }
        // A pipeline can succeed although a part of it was denied. In that case stdout is ordinary
        // data, and warnings are about things that the program did not need.
        let is_error = |line: &&str| {
            let causes = [": permission denied", ": network is unreachable"];
            !has_stderr && causes.iter().any(|cause| line.ends_with(cause))
        };
        let lines = stdout.lines().filter(is_error).chain(stderr.lines());
        let lines: Vec<_> = lines.filter(|line| !line.starts_with("warning")).collect();
        Self { text: lines.join("\n"), status }
    }

    fn failed(&self) -> bool {
        self.status != Some(0)
    }

    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }
}

impl CommandFacts<'_> {
    pub(super) fn notes(self, snapshot: &Snapshot) -> Vec<String> {
        let ending = match snapshot.ending {
            Some(Ending::Exited { left_processes: true, .. }) if self.is_job => Some(JOB_LEFTOVER),
            Some(Ending::Exited { left_processes: true, .. }) => Some(LEFTOVER),
            Some(Ending::TimedOut(_)) if !self.is_job && self.on_terminal => Some(PROMPT),
            Some(Ending::TimedOut(_)) if !self.is_job => Some(TIME_LIMIT),
            _ => None,
        };
        let mut notes = Vec::from_iter(ending.map(str::to_owned));
        if let Some(Ending::Exited { status, .. }) = snapshot.ending
            && let Some(signal) = status.code().and_then(signal_in_exit_code)
        {
            notes.push(format!("This status usually means that {signal} ended the last program."));
        }
        if self.limits.is_confined() {
            let errors = ErrorOutput::new(snapshot, !self.on_terminal);
            let restricted =
                self.limits.mode == ShellMode::Restricted && errors.mentions(&["restricted"]);
            notes.extend(restricted.then(|| RESTRICTED.to_owned()));
            notes.extend(self.file_advice(&errors));
            notes.extend(self.network_advice(&errors).map(str::to_owned));
            notes.extend(self.process_advice(&errors).map(str::to_owned));
        }
        notes.extend(self.refusals);
        notes
    }

    fn file_advice(&self, errors: &ErrorOutput) -> Option<String> {
        let confines_reads = self.limits.confines_reads;
        if errors.failed() && errors.mentions(NO_TERMINAL) {
            return Some(TERMINALS.to_owned());
        }
        if !errors.mentions(DENIED) || (errors.status == Some(NOT_EXECUTABLE) && !confines_reads) {
            return None;
        }
        // These programs do not name the path that they were denied.
        if errors.mentions(&["semlock", "sem_open", "shm_open"]) {
            return Some(SHARED_MEMORY.to_owned());
        }
        if errors.mentions(&["createtempfile", "createtempdirectory"]) {
            return Some(JAVA.to_owned());
        }
        let writes = format!(
            "The sandbox may be the cause. Commands can write only in {} and $TMPDIR; the host adds \
             a folder with `--allow-write DIR` (`allow_write`).",
            self.limits.writable_roots()
        );
        Some(if confines_reads { format!("{writes} {READS}") } else { writes })
    }

    fn network_advice(&self, errors: &ErrorOutput) -> Option<&'static str> {
        let (failed, offline) = (errors.failed(), errors.mentions(OFFLINE));
        match &self.limits.network {
            Network::Open => None,
            Network::Closed => {
                let uses_network = errors.mentions(NETWORKING) || self.script_has(NETWORKING);
                (offline || (failed && uses_network)).then_some(NO_NETWORK)
            }
            Network::Private { domains } if offline || (failed && self.tried_outside) => {
                Some(if domains.is_empty() { OUTSIDE_NETWORK } else { PROXY_BYPASSED })
            }
            Network::Private { .. } => {
                let refused = self.found_no_server
                    || errors.mentions(&["connection refused", "econnrefused"]);
                (failed && refused).then_some(LOOPBACK)
            }
        }
    }

    fn process_advice(&self, errors: &ErrorOutput) -> Option<&'static str> {
        let not_permitted = errors.mentions(&["operation not permitted"]);
        let found_none = errors.mentions(&["no such process"])
            || (errors.failed() && self.script_has(PROCESS_SEARCHES));
        if errors.mentions(&["no new privileges"]) {
            Some(PRIVILEGES)
        } else if !self.limits.own_processes {
            not_permitted.then_some(SIGNALS)
        } else if errors.mentions(&["bad owner or permissions on /etc"]) {
            Some(SSH_OWNER)
        } else if found_none {
            Some(PROCESSES)
        } else {
            not_permitted.then_some(PRIVILEGES)
        }
    }

    fn script_has(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.script.contains(word))
    }
}
