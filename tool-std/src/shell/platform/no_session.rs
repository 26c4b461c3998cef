//! The refusal of a system that has no Unix sessions.

use std::io;
use std::process::ExitStatus;

use tokio::process::{Child, Command};

pub(crate) enum Session {}

impl Session {
    pub(crate) fn spawn(_: &mut Command) -> io::Result<(Child, Self)> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the shell needs a Unix system"))
    }

    pub(crate) fn is_empty(&self) -> bool {
        match *self {}
    }

    pub(crate) fn terminate(&self) {
        match *self {}
    }

    pub(crate) fn kill(&self) {
        match *self {}
    }
}

pub(crate) fn signal_name(_: ExitStatus) -> Option<String> {
    None
}
