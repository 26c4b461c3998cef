//! Adds notes to a result when the sandbox probably caused a failure, naming the setting that
//! allows it.

use std::path::Path;

use super::denials::Denied;
use super::limits::{Network, ShellLimits};
use super::platform::{Streams, signal_in_exit_code};
use super::process::Snapshot;
use super::sandbox::Confinement;
use super::settings::ShellMode;
use super::watcher::Ending;
use crate::roots::{git, protected};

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
const TERMINALS: &str = "The sandbox closes new pseudo-terminals. The host opens them with \
                         `--allow-write /dev/ptmx --allow-write /dev/pts`.";
const UNIX_SOCKETS: &str = "Without namespaces, the sandbox refuses Unix sockets on this kernel. The \
                            host removes this limit with `--shell host`.";
const SIGNING: &str = "The sandbox hides the user's keys, so Git cannot sign. Pass \
                       `--no-gpg-sign`, and tell the user.";
const STALE_CHECKOUT: &str = "Git could not update a file. If that now shows as changed, leave it \
                              out of commits, or they will revert it.";
const JAVA: &str = "Java does not read $TMPDIR. Give it `-Djava.io.tmpdir=$TMPDIR`.";

/// Bash's status for a file that cannot be run.
const NOT_EXECUTABLE: i32 = 126;
/// How many paths in the output are looked up.
const MAX_PATHS: usize = 50;

/// The endings that tell an error from other output in a merged stream.
const CAUSES: &[&str] = &[
    ": Network is unreachable",
    ": No such file or directory",
    ": Permission denied",
    ": Read-only file system",
];
/// Phrases in which programs report a denied access, in lower case.
const DENIED: &[&str] =
    &["permission denied", "permissiondenied", "accessdenied", "eacces", "not writable"];
const READ_ONLY: &[&str] =
    &["read-only file system", "erofs", "resource busy", "invalid cross-device link"];
const MISSING: &[&str] = &["no such file", "enoent", "not found", "cannot find", "does not exist"];
const UNAUTHORIZED: &[&str] = &["e401", "eneedauth", "unauthorized", "401 client error"];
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
pub(super) struct CommandFacts<'a> {
    pub(super) limits: &'a ShellLimits,
    pub(super) confinement: Option<&'a Confinement>,
    pub(super) script: &'a str,
    pub(super) folder: &'a Path,
    pub(super) is_job: bool,
    pub(super) streams: Streams,
    /// Whether the kernel has counted a failed outside connection since the last report.
    pub(super) tried_outside: bool,
    /// Whether there were connections to localhost, and all were refused.
    pub(super) found_no_server: bool,
    /// What the proxy has refused since then.
    pub(super) refusals: Vec<String>,
}

/// The output that may tell what went wrong.
struct ErrorOutput {
    text: String,
    lower_case: String,
    status: Option<i32>,
    /// Whether the command failed, or may have failed where its status does not show it.
    may_have_failed: bool,
}

impl ErrorOutput {
    fn new(snapshot: &Snapshot, script: &str, streams: Streams) -> Self {
        let status = match snapshot.ending {
            Some(Ending::Exited { status, .. }) => status.code(),
            Some(Ending::TimedOut(_)) => None,
            Some(Ending::Stopped) | None => Some(0),
        };
        // In `make 2>&1 | tail`, the errors are in stdout and the status is that of `tail`.
        let may_have_failed = status != Some(0) || script.contains("2>&1") || script.contains("|&");
        // Otherwise stdout is ordinary data, and warnings are about things that were not needed.
        let is_error = |line: &&str| {
            streams != Streams::Separate && CAUSES.iter().any(|cause| line.ends_with(cause))
        };
        let stdout =
            snapshot.output.stdout.lines().filter(|line| may_have_failed || is_error(line));
        let lines = stdout.chain(snapshot.output.stderr.lines()).filter(|line| {
            let is_warning =
                line.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("warning"));
            // GDB reports that it cannot write to this file, but works without it.
            !(line.contains("/proc/pid/mem") || (is_warning && status == Some(0)))
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        Self { lower_case: text.to_ascii_lowercase(), text, status, may_have_failed }
    }

    fn failed(&self) -> bool {
        self.status != Some(0)
    }

    /// The last words that look like paths, and then the last words of any kind.
    fn paths(&self) -> impl Iterator<Item = &str> {
        let words = self.text.rsplit(|c: char| c.is_whitespace() || "'\"`‘’:,()[]<>=".contains(c));
        let words = words.filter(|word| !word.is_empty());
        let likely = words.clone().filter(|word| word.contains('/') || word.starts_with('.'));
        likely.take(MAX_PATHS).chain(words.take(MAX_PATHS))
    }

    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.lower_case.contains(word))
    }
}

impl CommandFacts<'_> {
    pub(super) fn notes(self, snapshot: &Snapshot) -> Vec<String> {
        let ending = match snapshot.ending {
            Some(Ending::Exited { left_processes: true, .. }) if self.is_job => Some(JOB_LEFTOVER),
            Some(Ending::Exited { left_processes: true, .. }) => Some(LEFTOVER),
            Some(Ending::TimedOut(_)) if !self.is_job && self.streams == Streams::Terminal => {
                Some(PROMPT)
            }
            Some(Ending::TimedOut(_)) if !self.is_job => Some(TIME_LIMIT),
            _ => None,
        };
        let mut notes = Vec::from_iter(ending.map(str::to_owned));
        if let Some(Ending::Exited { status, .. }) = snapshot.ending
            && let Some(signal) = status.code().and_then(signal_in_exit_code)
        {
            notes.push(format!("This status usually means that {signal} ended the last program."));
        }
        if let Some(confinement) = self.confinement {
            let errors = ErrorOutput::new(snapshot, self.script, self.streams);
            let restricted =
                self.limits.mode == ShellMode::Restricted && errors.mentions(&["restricted"]);
            notes.extend(restricted.then(|| RESTRICTED.to_owned()));
            notes.extend(confinement.take_notes());
            notes.extend(self.file_advice(&errors, confinement));
            let is_stale = errors.mentions(&["unable to unlink old", "unable to create file"]);
            notes.extend(is_stale.then(|| STALE_CHECKOUT.to_owned()));
            notes.extend(self.credential_advice(&errors));
            notes.extend(self.network_advice(&errors));
            notes.extend(self.process_advice(&errors).map(str::to_owned));
        }
        notes.extend(self.refusals);
        notes
    }

    fn file_advice(&self, errors: &ErrorOutput, confinement: &Confinement) -> Option<String> {
        // With namespaces, a denied write finds a read-only folder, and a denied read finds nothing.
        let is_denied = !self.limits.has_namespaces && errors.mentions(DENIED);
        let is_read_only = errors.mentions(READ_ONLY);
        let is_unseen = errors.mentions(DENIED) || errors.mentions(MISSING);
        if !self.limits.has_namespaces && errors.may_have_failed {
            // These programs do not name the path that they were denied.
            let known: [(&[&str], bool, &str); 4] = [
                (NO_TERMINAL, true, TERMINALS),
                (&["semlock", "sem_open", "shm_open"], is_denied, SHARED_MEMORY),
                (&["createtempfile", "createtempdirectory"], is_denied, JAVA),
                (&["address family not supported", "eafnosupport"], true, UNIX_SOCKETS),
            ];
            if let Some((.., note)) =
                known.iter().find(|(words, applies, _)| *applies && errors.mentions(words))
            {
                return Some((*note).to_owned());
            }
        }
        let named = errors.paths().filter(|_| is_read_only || is_unseen).find_map(|word| {
            match confinement.denies(&self.folder.join(git::expand_home(word)))? {
                Denied::Protected(path) => is_read_only.then(|| protected::refusal(&path)),
                Denied::Hidden(path) => is_unseen.then(|| {
                    format!(
                        "The sandbox hides `{0}`. The host shows it with `--allow-read {0}` \
                         (`allow_read`), or makes it writable with `--allow-write` (`allow_write`).",
                        path.display()
                    )
                }),
            }
        });
        named.or_else(|| {
            (is_read_only || (is_denied && errors.status != Some(NOT_EXECUTABLE))).then(|| {
                format!(
                    "The sandbox may be the cause. Commands can write only in {}, and not in \
                     protected paths. The host adds a path with `--allow-write PATH` (`allow_write`).",
                    self.limits.writable_places()
                )
            })
        })
    }

    fn credential_advice(&self, errors: &ErrorOutput) -> Option<String> {
        if errors.mentions(&["failed to sign the data"]) && self.limits.confines_reads {
            return Some(SIGNING.to_owned());
        }
        let files = self.limits.cleaned_settings.iter().map(|file| format!("`{}`", file.display()));
        let files = files.collect::<Vec<_>>().join(", ");
        (errors.may_have_failed && errors.mentions(UNAUTHORIZED) && !files.is_empty()).then(|| {
            format!(
                "The sandbox takes the credentials out of {files}. The host shows a whole file with \
                 `--allow-read PATH` (`allow_read`)."
            )
        })
    }

    fn network_advice(&self, errors: &ErrorOutput) -> Option<String> {
        let (failed, offline) = (errors.may_have_failed, errors.mentions(OFFLINE));
        match &self.limits.network {
            Network::Open => None,
            Network::Closed { cause } => {
                let uses_network = errors.mentions(NETWORKING) || self.script_has(NETWORKING);
                (offline || (errors.failed() && uses_network)).then(|| {
                    format!(
                        "If it needed the network: that is closed, localhost included, because \
                         {cause} Failing that, the host opens all of it with `--allow-network` \
                         (`allow_network`)."
                    )
                })
            }
            Network::Private { domains } if offline || (failed && self.tried_outside) => {
                Some(if domains.is_empty() { OUTSIDE_NETWORK } else { PROXY_BYPASSED }.to_owned())
            }
            Network::Private { .. } => {
                let refused = self.found_no_server
                    || errors.mentions(&["connection refused", "econnrefused"]);
                (failed && refused).then(|| LOOPBACK.to_owned())
            }
        }
    }

    fn process_advice(&self, errors: &ErrorOutput) -> Option<&'static str> {
        let not_permitted = errors.mentions(&["operation not permitted"]);
        let found_none = errors.mentions(&["no such process"])
            || (errors.failed() && self.script_has(PROCESS_SEARCHES));
        if errors.mentions(&["no new privileges"]) {
            Some(PRIVILEGES)
        } else if !self.limits.has_namespaces {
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
