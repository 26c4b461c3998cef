//! A command, in the form in which a process can execute it without allocating.

use std::ffi::{CString, OsStr};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::{env, iter};

use rustix::fs::{Mode, OFlags};
use rustix::process;

use super::sys::{self, CStrings, c_path};
use crate::shell::platform::CommandEnds;

/// Where the C library looks if there is no `PATH`.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

pub(super) struct Program {
    /// Its name in each folder of the `PATH`. Only the sandbox's view tells which of them exists.
    places: Vec<CString>,
    arguments: CStrings,
    variables: CStrings,
    outputs: [RawFd; 2],
    terminal: Option<RawFd>,
}

impl Program {
    /// It gets only the variables that are set on `command`. `ends` must stay open until it runs.
    pub(super) fn new(command: &Command, ends: &CommandEnds) -> io::Result<Self> {
        let variables = || command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let path = variables().find(|(name, _)| *name == "PATH").map(|(_, path)| path);
        let folders = env::split_paths(path.unwrap_or(OsStr::new(DEFAULT_PATH)));
        let places = folders.map(|folder| c_path(&folder.join(command.get_program())));
        let arguments = iter::once(command.get_program()).chain(command.get_args());
        let assignments =
            variables().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
        Ok(Self {
            places: places.collect::<io::Result<_>>()?,
            arguments: CStrings::new(arguments.map(|argument| argument.as_bytes().to_vec()))?,
            variables: CStrings::new(assignments)?,
            outputs: [&ends.stdout, &ends.stderr].map(AsRawFd::as_raw_fd),
            terminal: ends.terminal.as_ref().map(AsRawFd::as_raw_fd),
        })
    }

    /// Makes this process the program, in a session of its own. Returns only if that fails.
    pub(super) fn execute(&self) -> io::Result<()> {
        // Through the host's descriptor, the superuser could change the device's mode.
        let null = rustix::fs::open(c"/dev/null", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        let [stdout, stderr] = self.outputs;
        let stdin = self.terminal.unwrap_or(null.as_raw_fd());
        sys::set_standard_streams([stdin, stdout, stderr])?;
        process::setsid()?;
        if self.terminal.is_some() {
            process::ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        sys::unblock_signals();

        let mut failure = io::Error::from_raw_os_error(libc::ENOENT);
        for place in &self.places {
            let error = sys::execute(place, &self.arguments, &self.variables);
            match error.kind() {
                ErrorKind::NotFound
                | ErrorKind::NotADirectory
                | ErrorKind::StaleNetworkFileHandle
                | ErrorKind::TimedOut => {}
                ErrorKind::PermissionDenied => failure = error,
                _ => return Err(error),
            }
        }
        Err(failure)
    }
}
