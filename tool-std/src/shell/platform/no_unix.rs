//! The stub for systems other than Unix.
#![allow(clippy::unused_async, reason = "the signatures are those of the Unix module")]

use std::path::Path;
use std::process::ExitStatus;
use std::{fs, io};

use tokio::process::Command;

use super::streams::{Child, CommandEnds, Spawned, Streams, Supervisor};

pub(crate) fn spawn(
    _: Command,
    _: Streams,
    _: impl FnOnce(&mut Command, &CommandEnds) -> io::Result<Option<Supervisor>>,
) -> io::Result<Spawned<Processes, Channel>> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "the shell needs a Unix system"))
}

pub(crate) enum Processes {}

impl Processes {
    pub(crate) async fn shell_status(&self, _: &mut Child) -> io::Result<ExitStatus> {
        match *self {}
    }

    pub(crate) async fn all_exited(&self, _: &mut Child) {
        match *self {}
    }

    pub(crate) fn terminate(&self) {
        match *self {}
    }

    pub(crate) fn kill(&self) {
        match *self {}
    }

    pub(crate) fn flush_signals(&self) {
        match *self {}
    }
}

pub(crate) enum Channel {}

impl Channel {
    pub(crate) async fn read(&self, _: &mut [u8]) -> io::Result<usize> {
        match *self {}
    }

    pub(crate) fn try_read(&self, _: &mut [u8]) -> io::Result<usize> {
        match *self {}
    }

    pub(crate) async fn write_all(&self, _: &[u8]) -> io::Result<()> {
        match *self {}
    }
}

pub(crate) fn file_size_limit() -> Option<u64> {
    None
}

pub(crate) fn remove_tree(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
}

pub(crate) fn signal_name(_: ExitStatus) -> Option<String> {
    None
}

pub(crate) fn signal_in_exit_code(_: i32) -> Option<&'static str> {
    None
}
