//! The folders that the tools work in.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{BuildError, BuildErrorKind};

/// The roots of a toolbox, as absolute paths without links.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    main: PathBuf,
}

impl Roots {
    pub(crate) fn open(main: &Path) -> Result<Self, BuildError> {
        let refuse = |cause: &dyn fmt::Display| {
            let root = main.display();
            let message =
                format!("cannot use `{root}` as the root: {cause}. Name a folder that exists.");
            BuildError::new(BuildErrorKind::Folder, message)
        };
        let main = main.canonicalize().map_err(|error| refuse(&error))?;
        if !main.is_dir() {
            return Err(refuse(&"it is not a folder"));
        }
        Ok(Self { main })
    }

    /// The root that relative paths start from.
    pub(crate) fn main(&self) -> &Path {
        &self.main
    }

    /// The folder that a command's `cwd` names.
    #[cfg(feature = "shell")]
    pub(crate) fn working_folder(&self, cwd: &Path) -> Result<PathBuf, tool_core::ToolError> {
        let root = self.main();
        let refuse = |code, cause: &str| {
            let cwd = cwd.to_string_lossy();
            let advice = "Name a folder inside the root, or leave `cwd` out.";
            Err(tool_core::ToolError::new(
                code,
                format!("Cannot run in `{cwd:.200}`: {cause}. {advice}"),
            ))
        };
        match root.join(cwd).canonicalize() {
            Ok(folder) if !folder.starts_with(root) => {
                refuse("outside_root", "it is outside the root")
            }
            Ok(folder) if !folder.is_dir() => refuse("path_error", "it is not a folder"),
            Ok(folder) => Ok(folder),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                refuse("not_found", "it does not exist")
            }
            Err(error) => refuse("path_error", &error.to_string()),
        }
    }
}
