//! The stub for systems that cannot confine commands.

use std::io;
use std::net::TcpListener;

use super::{ConnectionCounts, Grants};
use crate::{BuildError, BuildErrorKind};

pub(crate) enum Sandbox {}

impl Sandbox {
    pub(crate) fn is_available() -> bool {
        false
    }

    pub(crate) fn new(_: &Grants) -> Result<Self, BuildError> {
        Err(BuildError::new(BuildErrorKind::Unsupported, "this system cannot confine commands"))
    }

    pub(crate) fn namespace_error(&self) -> Option<&io::Error> {
        match *self {}
    }

    pub(crate) fn take_proxy_listener(&mut self) -> Option<TcpListener> {
        match *self {}
    }

    pub(crate) fn connection_counts(&self) -> ConnectionCounts {
        match *self {}
    }

    #[cfg(unix)]
    pub(super) fn confine(
        &self,
        _: &mut tokio::process::Command,
        _: &std::path::Path,
        _: Option<&std::os::fd::OwnedFd>,
    ) -> io::Result<Option<std::os::fd::OwnedFd>> {
        match *self {}
    }
}
