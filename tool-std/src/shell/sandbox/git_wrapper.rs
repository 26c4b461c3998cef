//! The `git` that commands find first, with which a checkout leaves the protected files alone.
//!
//! Git deletes a file to change it, and a mount point cannot be deleted. So no choice of mounts lets
//! a checkout pass over `.mcp.json`, and Git itself has to be told.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::view::{Access, Mount, View};
use crate::shell::platform::file_size_limit;

const SCRIPT: &str = include_str!("git_wrapper.bash");

/// Writes the wrapper in `private` and shows it. Returns the `PATH` for commands, if there is a Git.
pub(super) fn install(private: &Path, view: &mut View) -> io::Result<Option<OsString>> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let is_program = |file: &PathBuf| {
        file.is_absolute() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
    };
    let git = path.iter().map(|folder| folder.join("git")).find(is_program);
    let (Some(git), Some(list)) = (git.as_deref().and_then(quoted), quoted(&list_file(private)))
    else {
        return Ok(None);
    };
    let script = format!("#!/usr/bin/env bash\nreal_git={git} list={list}\n{SCRIPT}");
    // The paths stay protected without it, and Git could do little under such a limit.
    if file_size_limit().is_some_and(|limit| limit < script.len() as u64) {
        return Ok(None);
    }
    let folder = private.join("bin");
    fs::create_dir(&folder)?;
    fs::write(folder.join("git"), script)?;
    fs::set_permissions(folder.join("git"), fs::Permissions::from_mode(0o755))?;
    view.mount(&folder, Mount::bind(&folder, Access::Read));
    Ok(env::join_paths([folder].into_iter().chain(path)).ok())
}

fn quoted(path: &Path) -> Option<String> {
    Some(format!("'{}'", path.to_str()?.replace('\'', r"'\''")))
}

/// Where the wrapper looks for the [`list`].
pub(super) fn list_file(private: &Path) -> PathBuf {
    private.join("bin/protected")
}

/// The `protected` paths, and those of the `open` ones that lie in them.
pub(super) fn list(protected: &[&PathBuf], open: &[PathBuf]) -> Vec<u8> {
    let entry = |sign: &[u8], path: &Path| [sign, path.as_os_str().as_bytes(), b"\0"].concat();
    let open = open.iter().filter(|open| protected.iter().any(|path| open.starts_with(path)));
    let protected = protected.iter().flat_map(|path| entry(b"+", path));
    protected.chain(open.flat_map(|path| entry(b"-", path))).collect()
}
