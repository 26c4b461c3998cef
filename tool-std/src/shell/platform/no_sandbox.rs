//! The refusal of a system that cannot confine commands.

use std::io;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::{BuildError, BuildErrorKind};

pub(crate) enum Sandbox {}

impl Sandbox {
    pub(crate) fn is_available() -> bool {
        false
    }

    pub(crate) fn new(_: &Path, _: &[PathBuf], _: bool) -> Result<Self, BuildError> {
        Err(BuildError::new(BuildErrorKind::Unsupported, "this system cannot confine commands"))
    }

    pub(crate) fn confine(&self, _: &mut Command, _: &Path) -> io::Result<()> {
        match *self {}
    }
}
