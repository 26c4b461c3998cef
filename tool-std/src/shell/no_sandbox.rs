//! The stub for systems that cannot confine commands.
#![allow(clippy::unused_async, clippy::unnecessary_wraps, reason = "the signatures are Linux's")]

use std::ffi::OsString;
use std::io;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::denials::{ConnectionCounts, Denied};
use super::platform::{CommandEnds, Supervisor};
use super::settings::Settings;
use crate::BuildError;
use crate::roots::Roots;

pub(super) fn lasting_folder(_: &Path) -> Option<PathBuf> {
    None
}

pub(super) enum Sandbox {}

impl Sandbox {
    pub(super) fn new(
        _: &Roots,
        _: &Settings,
        _: [&Path; 2],
        _: &mut Vec<String>,
    ) -> Result<Option<Self>, BuildError> {
        Ok(None)
    }

    pub(super) fn why_no_namespaces(&self) -> Option<&str> {
        match *self {}
    }

    pub(super) fn has_own_tmp(&self) -> bool {
        match *self {}
    }

    pub(super) fn has_own_home(&self) -> bool {
        match *self {}
    }

    pub(super) fn variables(&self) -> &[(OsString, OsString)] {
        match *self {}
    }

    pub(super) fn cleaned_settings(&self) -> &[PathBuf] {
        match *self {}
    }

    pub(super) fn take_proxy_listener(&mut self) -> Option<TcpListener> {
        match *self {}
    }

    pub(super) fn connection_counts(&self) -> ConnectionCounts {
        match *self {}
    }

    pub(super) fn listens_on(&self, _: u16) -> bool {
        match *self {}
    }

    pub(super) async fn admit(self: &Arc<Self>, _: &Path, _: bool) -> io::Result<Arc<Confinement>> {
        match **self {}
    }
}

pub(super) enum Confinement {}

impl Confinement {
    pub(super) fn confine(
        &self,
        _: &mut Command,
        _: &CommandEnds,
    ) -> io::Result<Option<Supervisor>> {
        match *self {}
    }

    pub(super) async fn guard(&self, _: &CancellationToken) {
        match *self {}
    }

    pub(super) fn take_notes(&self) -> Vec<String> {
        match *self {}
    }

    pub(super) fn denies(&self, _: &Path) -> Option<Denied> {
        match *self {}
    }
}
